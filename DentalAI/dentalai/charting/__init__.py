"""Numbering teeth along an arch, for any kind of image."""
