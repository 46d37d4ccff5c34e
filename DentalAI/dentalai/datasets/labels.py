"""What labels may be called."""

import re
from collections.abc import Mapping

from dentalai import teeth
from dentalai.models.tasks import tasks_of
from dentalai.panoramic.channels import CARIES_TYPES, CONDITIONS, RESTORATIONS, TOOTH_CLASSES
from dentalai.periapical.classes import ANATOMICAL_CROWN, BACKGROUND, CLASSES, ENAMEL, WITH_CARIES
from dentalai.terminology import CONCEPTS, PANORAMIC, Style, concept_of, named, tooth_concept

#: A permanent tooth whose number is not known, and a lesion whose type is to be derived from where it lies.
UNNUMBERED, UNTYPED = "tooth", "caries"
#: An area or a tooth that has no caries, and one that may have. The loss leaves the second out.
SOUND, DOUBTFUL = "sound", "doubtful"
#: In a scan that is read for its teeth, it is part of the tooth around it.
PULP = "pulp"
#: Ends the name of a segment whose tooth has not erupted.
UNERUPTED = " unerupted"
#: A box or an outline that says the same of the tooth that it fits best.
UNERUPTED_MARK = "unerupted"


MARK_LABELS = tuple(name for task in tasks_of("marks", PANORAMIC) for name in task.classes)
_TEETH = (*TOOTH_CLASSES, UNNUMBERED)
#: By the kind of image. What is labelled as background is left out.
KNOWN = {
    "cbct": (*_TEETH, "implant", "bridge"),
    "panoramic": (
        *(*_TEETH, *map(str, teeth.PRIMARY), UNERUPTED_MARK, *RESTORATIONS),
        *(*CONDITIONS, UNTYPED, *CARIES_TYPES, SOUND, DOUBTFUL),
        *MARK_LABELS,
    ),
    "intraoral": (*WITH_CARIES, ENAMEL, ANATOMICAL_CROWN, *map(str, teeth.ALL), *teeth.TYPES, DOUBTFUL),
}
_SYNONYMS = {
    UNNUMBERED: ("unnumbered", "teeth"),
    UNTYPED: ("carie", "cavity", "cavities", "decay", "tooth decay", "carious lesion", "caries lesion"),
    "filling": ("restoration", "amalgam", "composite", "amalgam filling", "composite filling"),
    "bridge": ("pontic",),
    "primary": ("primary tooth", "primary teeth", "deciduous", "deciduous tooth", "milk tooth"),
    "root_canal_filling": ("root filling", "root canal treatment", "root canal obturation", "rct"),
    "apical_periodontitis": ("apical lesion", "periapical lesion", "periapical radiolucency"),
    "orthodontic_device": ("bracket", "braces", "orthodontic bracket"),
    "impacted": ("impacted canine",),
    "sound": ("healthy",),
    BACKGROUND: (BACKGROUND, "na"),
}
_SPELLINGS = {teeth.plain_words(name): name for names in KNOWN.values() for name in names}
_SPELLINGS.update({synonym: name for name, synonyms in _SYNONYMS.items() for synonym in synonyms})
_SPELLINGS.update({f"{name} caries": name for name in CARIES_TYPES})
_GRADE = re.compile(r"^(?:dental|deep|medium|middle|moderate|shallow|superficial) ")
# The jaws, canals and sinuses are for the tasks of the type `segmentation`.
_JAW_ANATOMY = {one.id for one in CONCEPTS.values() if one.layer in ("bone", "within bone")} - {*CLASSES}
# What label maps of scans hold beside the teeth.
_NOT_TEETH = re.compile(r"bone|canal|(crown|filling)s?( \d+)?$|foramen|mandible|maxilla|pharynx|sinus|skull")


def label_for(text: str, kind: str, renames: Mapping[str, str]) -> str:
    """The label that a data set's name for something stands for; the name itself if there is none."""
    text = renames.get(text, text)
    plain = teeth.plain_words(text)
    if fdi := teeth.named(text):
        return "primary" if teeth.is_primary(fdi) and kind == "cbct" else str(fdi)
    if _is_pulp(plain):
        return PULP
    if kind == "cbct" and _NOT_TEETH.search(plain):
        return BACKGROUND
    if (concept := named(plain)) and concept.id in _JAW_ANATOMY:
        return BACKGROUND
    if re.fullmatch(r"(tooth|teeth) \d+", plain):  # a number in another notation must not pass as an unnumbered tooth
        return text
    bare = _GRADE.sub("", re.sub(r" \d+$", "", plain))
    return _SPELLINGS.get(plain) or _SPELLINGS.get(bare) or _SPELLINGS.get(bare.removesuffix("s"), text)


def structure_label(text: str) -> str:
    """A structure's name as a concept's ID, such as `mandible` for `Lower Jawbone`. Every tooth is `tooth`."""
    plain = teeth.plain_words(text)
    if teeth.named(text) or re.fullmatch(r"primary|unnumbered( \d+)?", plain):
        return UNNUMBERED
    if _is_pulp(plain):
        return PULP
    if concept := named(plain):
        return concept.id
    if re.fullmatch(r"na( \d+)?", plain):
        return BACKGROUND
    return re.sub(r"(?<!value) \d+$", "", " ".join(text.replace("_", " ").lower().split())).replace(" ", "_")


def _is_pulp(plain: str) -> bool:
    """Also for one tooth's, such as `upper right canine pulp` or `pulp 13`."""
    rest = " ".join(word for word in plain.split() if word not in (PULP, "pulps", "of"))
    return "pulp" in plain and rest != plain and (not rest or rest.isdigit() or bool(teeth.named(rest)))


def style_of(label: str) -> Style:
    """For a segment that shows the label."""
    if (fdi := teeth.parse(label)) or label == "primary":
        return Style(label, tooth_concept(fdi))
    if label in teeth.TYPES:
        return Style(label, tooth_concept(None))
    if label in MARK_LABELS:
        return Style(label, CONCEPTS["canine_mark"])
    return Style(label, concept_of(UNTYPED if label in CARIES_TYPES else label))
