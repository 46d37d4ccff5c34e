"""What each output of the panoramic models means."""

from dentalai import teeth
from dentalai.terminology import APICAL_LESION

#: The tooth model's classes: each place in `teeth.BOTH_ARCHES`, and last a primary tooth.
TOOTH_CLASSES = (*map(str, teeth.BOTH_ARCHES), "primary")
PRIMARY = len(teeth.BOTH_ARCHES)
#: Its further outputs for each tooth: whether it is unerupted, and which primary tooth it is if it is one.
UNERUPTED = len(TOOTH_CLASSES)
PRIMARY_TEETH = teeth.PRIMARY_ARCH["upper"] + teeth.PRIMARY_ARCH["lower"]
TOOTH_OUTPUTS = (*TOOTH_CLASSES, "unerupted", *map(str, PRIMARY_TEETH))
RESTORATIONS = ("filling", "bridge", "implant")

CARIES_TYPES = ("occlusal", "proximal", "cervical")

#: The conditions model of the first release lacks the last.
CONDITIONS = ("crown", "root_canal_filling", "orthodontic_device", APICAL_LESION, "filling")
