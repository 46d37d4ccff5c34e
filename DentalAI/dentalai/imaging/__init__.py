"""Masks, segments and resampling, and what makes an image fit to analyse."""
