"""The slices method of Du et al., which boxes each tooth in axial slices."""
