"""What the analyses of panoramic and intraoral radiographs share."""
