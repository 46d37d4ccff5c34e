"""What the two models for intraoral radiographs tell apart."""

from dentalai import teeth

BACKGROUND = "background"
CARIES = "caries"
#: Those of PRAD-10K.
CLASSES = (
    "bone",
    "apical_periodontitis",
    "tooth",
    "pulp",
    "root_canal_filling",
    "filling",
    "crown",
    "implant",
    "orthodontic_device",
)
#: All that the task `intraoral` can learn. Where two lie over each other, the later one counts.
WITH_CARIES = (*CLASSES[:4], CARIES, *CLASSES[4:])
#: Those that a data set without them leaves as part of the tooth. It leaves the others as background.
IN_TOOTH = ("pulp", "root_canal_filling", "filling", "crown")

#: The parts of a tooth that may be labelled too. The anatomical crown is all that lies above the enamel's edge.
ENAMEL, ANATOMICAL_CROWN = "enamel", "anatomical_crown"
#: The outlines that are not shown, because they would only repeat the single teeth and lesions, or clutter them.
HIDDEN_CLASSES = ("tooth", ENAMEL, ANATOMICAL_CROWN, "apical_periodontitis")

#: The outputs of the task `intraoral-teeth`. `core` is what lies away from the neighbouring teeth, and `rootward`
#: is the direction from a tooth's crown to its roots.
TOOTH_MAPS = ("tooth", "core", ANATOMICAL_CROWN, ENAMEL)
TOOTH_OUTPUTS = (*TOOTH_MAPS, "rootward x", "rootward y", *teeth.TYPES)
ROOTWARD = slice(len(TOOTH_MAPS), len(TOOTH_MAPS) + 2)
TYPE = slice(ROOTWARD.stop, None)
