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


def _plain(text: str) -> str:
    """In lower case, with single spaces between its words and numbers, also of `DeepCaries` and `NA1`."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=\d)", " ", text)
    return " ".join(re.sub(r"[_():,-]", " ", parted).lower().split())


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
_SPELLINGS = {_plain(name): name for names in KNOWN.values() for name in names}
_SPELLINGS.update({synonym: name for name, synonyms in _SYNONYMS.items() for synonym in synonyms})
_SPELLINGS.update({f"{name} caries": name for name in CARIES_TYPES})
_GRADE = re.compile(r"^(?:dental|deep|medium|middle|moderate|shallow|superficial) ")
# Other words for those of a tooth's name.
_TOOTH_WORDS = {
    **{"maxillary": "upper", "mandibular": "lower", "1st": "first", "2nd": "second", "3rd": "third"},
    **{"cuspid": "canine", "bicuspid": "premolar", "deciduous": "primary", "wisdom": "third molar"},
    **dict.fromkeys(("tooth", "teeth", "permanent", "fdi", "t", "no", "number"), ""),
}
_TOOTH_NAMES = {frozenset(teeth.name(fdi).split()): fdi for fdi in teeth.ALL}
# The jaws, canals and sinuses are for the tasks of the type `segmentation`.
_JAW_ANATOMY = {one.id for one in CONCEPTS.values() if one.layer in ("bone", "within bone")} - {*CLASSES}
# What label maps of scans hold beside the teeth.
_NOT_TEETH = re.compile(r"bone|canal|(crown|filling)s?( \d+)?$|foramen|mandible|maxilla|pharynx|sinus|skull")


def label_for(text: str, kind: str, renames: Mapping[str, str]) -> str:
    """The label that a data set's name for something stands for; the name itself if there is none."""
    text = renames.get(text, text)
    plain = _plain(text)
    if fdi := _tooth_named(text):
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
    plain = _plain(text)
    if _tooth_named(text) or re.fullmatch(r"primary|unnumbered( \d+)?", plain):
        return UNNUMBERED
    if _is_pulp(plain):
        return PULP
    if concept := named(plain):
        return concept.id
    if re.fullmatch(r"na( \d+)?", plain):
        return BACKGROUND
    return re.sub(r"(?<!value) \d+$", "", " ".join(text.replace("_", " ").lower().split())).replace(" ", "_")


def _tooth_named(text: str) -> int | None:
    """Also for `T13`, `1.3`, `Maxillary Right 1st Molar`, and a number and a name that agree."""
    if fdi := teeth.parse(text):
        return fdi
    plain = re.sub(r"\b([1-8])\.([1-8])\b", r"\1\2", _plain(text))
    words = " ".join(_TOOTH_WORDS.get(word, word) for word in plain.split()).split()
    numbers, others = {word for word in words if word.isdigit()}, frozenset(w for w in words if not w.isdigit())
    meant = {*map(teeth.parse, numbers), *([_TOOTH_NAMES.get(others)] if others else [])}
    return meant.pop() if len(meant) == 1 else None


def _is_pulp(plain: str) -> bool:
    """Also for one tooth's, such as `upper right canine pulp` or `pulp 13`."""
    rest = " ".join(word for word in plain.split() if word not in (PULP, "pulps", "of"))
    return "pulp" in plain and rest != plain and (not rest or rest.isdigit() or bool(_tooth_named(rest)))


def style_of(label: str) -> Style:
    """For a segment that shows the label."""
    if (fdi := teeth.parse(label)) or label == "primary":
        return Style(label, tooth_concept(fdi))
    if label in teeth.TYPES:
        return Style(label, tooth_concept(None))
    if label in MARK_LABELS:
        return Style(label, CONCEPTS["canine_mark"])
    return Style(label, concept_of(UNTYPED if label in CARIES_TYPES else label))
