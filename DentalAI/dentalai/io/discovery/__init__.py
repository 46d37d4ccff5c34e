"""Finding the images in a folder, on a disc or in a ZIP."""
