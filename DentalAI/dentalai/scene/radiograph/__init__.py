"""A radiograph's result in the scene."""
