"""The volume method, which outlines each tooth in 3D."""
