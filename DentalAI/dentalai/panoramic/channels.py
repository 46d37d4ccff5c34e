"""What each output of the panoramic models means."""

from dentalai import teeth

#: The tooth model's classes: each place in `teeth.BOTH_ARCHES`, and last a primary tooth.
TOOTH_CLASSES = (*map(str, teeth.BOTH_ARCHES), "primary")
PRIMARY = len(teeth.BOTH_ARCHES)
RESTORATIONS = ("filling", "bridge", "implant")

CARIES_TYPES = ("occlusal", "proximal", "cervical")
