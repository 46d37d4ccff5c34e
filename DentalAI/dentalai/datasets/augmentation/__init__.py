"""Changing real images, and generating what they lack."""
