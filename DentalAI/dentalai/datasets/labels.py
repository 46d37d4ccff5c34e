"""What labels may be called."""

import re
from collections.abc import Mapping

from dentalai import teeth
from dentalai.models.tasks import tasks_of
from dentalai.panoramic.channels import CARIES_TYPES, RESTORATIONS, TOOTH_CLASSES
from dentalai.periapical.classes import BACKGROUND, CLASSES
from dentalai.terminology import CONCEPTS, PANORAMIC, Style, concept_of, named, tooth_concept

#: A permanent tooth whose number is not known, and a lesion whose type is to be derived from where it lies.
UNNUMBERED, UNTYPED = "tooth", "caries"
#: An area or a tooth that has no caries, and one that may have. The loss leaves the second out.
SOUND, DOUBTFUL = "sound", "doubtful"
#: Ends the name of a segment whose tooth has not erupted.
UNERUPTED = " unerupted"

MARK_LABELS = tuple(name for task in tasks_of("marks", PANORAMIC) for name in task.classes)
_TEETH = (*TOOTH_CLASSES, UNNUMBERED)
#: By the kind of image. What is labelled as background is left out.
KNOWN = {
    "cbct": (*_TEETH, "implant", "bridge"),
    "panoramic": (
        *(*_TEETH, *RESTORATIONS),
        *(UNTYPED, *CARIES_TYPES, SOUND, DOUBTFUL),
        *MARK_LABELS,
    ),
    "intraoral": CLASSES,
}
_SPELLINGS = {name.replace("_", " "): name for names in KNOWN.values() for name in names}
_SPELLINGS.update({"unnumbered": UNNUMBERED, "pontic": "bridge", **dict.fromkeys(("na", BACKGROUND), BACKGROUND)})
# The jaws, canals and sinuses are for the tasks of the type `segmentation`.
_JAW_ANATOMY = {one.id for one in CONCEPTS.values() if one.layer in ("bone", "within bone")} - {*CLASSES}
# What label maps of scans hold beside the teeth.
_NOT_TEETH = re.compile("bone|canal|crown$|foramen|mandible|maxilla|pharynx|pulp|sinus|skull")


def label_for(text: str, kind: str, renames: Mapping[str, str]) -> str:
    """The label that a data set's name for something stands for; the name itself if there is none."""
    text = renames.get(text, text)
    plain = " ".join(text.replace("_", " ").lower().split())
    if fdi := teeth.parse(plain):
        return "primary" if teeth.is_primary(fdi) else str(fdi)
    if kind == "cbct" and _NOT_TEETH.search(plain):
        return BACKGROUND
    if (concept := named(plain)) and concept.id in _JAW_ANATOMY:
        return BACKGROUND
    if re.fullmatch(r"tooth \d+", plain):  # a number in another notation must not pass as an unnumbered tooth
        return _SPELLINGS.get(plain.split()[1], text)
    return _SPELLINGS.get(plain) or _SPELLINGS.get(re.sub(r" \d+$", "", plain), text)


def structure_label(text: str) -> str:
    """A structure's name as a concept's ID, such as `mandible` for `Lower Jawbone`. Every tooth is `tooth`."""
    plain = " ".join(text.replace("_", " ").lower().split())
    if teeth.parse(plain) or re.fullmatch(r"primary|unnumbered( \d+)?", plain):
        return UNNUMBERED
    if concept := named(plain):
        return concept.id
    return BACKGROUND if plain == "na" else re.sub(r"(?<!value) \d+$", "", plain).replace(" ", "_")


def style_of(label: str) -> Style:
    """For a segment that shows the label."""
    if (fdi := teeth.parse(label)) or label == "primary":
        return Style(label, tooth_concept(fdi))
    if label in MARK_LABELS:
        return Style(label, CONCEPTS["canine_mark"])
    return Style(label, concept_of(UNTYPED if label in CARIES_TYPES else label))
