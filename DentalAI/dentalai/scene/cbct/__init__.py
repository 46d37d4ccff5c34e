"""A scan's result in the scene."""
