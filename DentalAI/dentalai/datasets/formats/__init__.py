"""Label files, and how they are laid out in a folder."""
