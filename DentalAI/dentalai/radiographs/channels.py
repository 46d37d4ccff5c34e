"""What each output of the survey, which classifies a whole radiograph, means."""

#: What the survey takes a whole image for.
VIEWS = ("panoramic", "panoramic upside down", "panoramic on its side", "intraoral", "other")
#: The survey's channels. The first two are averaged over the image.
VIEW, NEGATIVE, NEAR_TEETH, PLACE = slice(0, len(VIEWS)), len(VIEWS), len(VIEWS) + 1, slice(len(VIEWS) + 2, None)
SURVEY_OUTPUTS = len(VIEWS) + 4
#: `PLACE` is a point of the standard frame divided by this.
PLACE_UNIT = 64.0
