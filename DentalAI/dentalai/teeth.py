"""FDI tooth numbers, and the notations, names, blocks, codes and colours that follow from them."""

import colorsys
import re
from functools import cache
from string import ascii_uppercase
from typing import Literal

from dentalai.errors import DentalAIError

Jaw = Literal["upper", "lower"]
JAWS: tuple[Jaw, Jaw] = ("upper", "lower")

#: Each jaw's permanent teeth from the patient's right to the patient's left.
ARCH: dict[Jaw, tuple[int, ...]] = {
    "upper": (*range(18, 10, -1), *range(21, 29)),
    "lower": (*range(48, 40, -1), *range(31, 39)),
}
BOTH_ARCHES: tuple[int, ...] = ARCH["upper"] + ARCH["lower"]
PERMANENT: tuple[int, ...] = tuple(sorted(BOTH_ARCHES))

THIRD_MOLARS = (18, 28, 38, 48)

#: Each jaw's primary teeth, in the same order.
PRIMARY_ARCH: dict[Jaw, tuple[int, ...]] = {
    "upper": (*range(55, 50, -1), *range(61, 66)),
    "lower": (*range(85, 80, -1), *range(71, 76)),
}
PRIMARY: tuple[int, ...] = tuple(sorted(PRIMARY_ARCH["upper"] + PRIMARY_ARCH["lower"]))
ALL: tuple[int, ...] = PERMANENT + PRIMARY

_QUADRANTS = ("UR", "UL", "LL", "LR")
#: Each tooth in each notation. No two notations share a label.
NOTATIONS: dict[str, dict[int, str]] = {
    "FDI": {fdi: str(fdi) for fdi in ALL},
    "Universal": {
        **{fdi: f"#{number}" for number, fdi in enumerate(ARCH["upper"] + ARCH["lower"][::-1], 1)},
        **{fdi: f"#{ascii_uppercase[i]}" for i, fdi in enumerate(PRIMARY_ARCH["upper"] + PRIMARY_ARCH["lower"][::-1])},
    },
    "Palmer": {
        **{fdi: f"{_QUADRANTS[fdi // 10 - 1]}{fdi % 10}" for fdi in PERMANENT},
        **{fdi: f"{_QUADRANTS[fdi // 10 - 5]}{ascii_uppercase[fdi % 10 - 1]}" for fdi in PRIMARY},
    },
}

#: The ID of each numbered tooth's finding and segment, and the reverse.
IDS: dict[int, str] = {fdi: f"tooth_{fdi}" for fdi in ALL}
NUMBERS: dict[str, int] = {tooth_id: fdi for fdi, tooth_id in IDS.items()}

#: The five blocks of Du et al., as positions in an `ARCH` row.
BLOCKS: dict[str, slice] = {
    "right_molars": slice(0, 3),
    "right_premolars": slice(3, 6),
    "incisors": slice(6, 10),
    "left_premolars": slice(10, 13),
    "left_molars": slice(13, 16),
}

_TYPES = (
    "central incisor",
    "lateral incisor",
    "canine",
    "first premolar",
    "second premolar",
    "first molar",
    "second molar",
    "third molar",
)
#: What can be told of a tooth without knowing its number.
TYPES = ("incisor", "canine", "premolar", "molar", "primary incisor", "primary canine", "primary molar")
_PRIMARY_TYPES = ("central incisor", "lateral incisor", "canine", "first molar", "second molar")

# Mean mesiodistal crown widths, central incisor to third molar.
_WIDTHS_MM: dict[Jaw, tuple[float, ...]] = {
    "upper": (8.6, 6.7, 7.7, 7.1, 6.8, 10.3, 9.6, 8.8),
    "lower": (5.3, 5.9, 6.8, 7.0, 7.1, 11.1, 10.6, 10.2),
}

# DICOM's CID 4018 and 4019 as pydicom has them. Loading pydicom's tables would take a tenth of a whole analysis.
_CODES = {
    11: ("422653006", "Permanent maxillary right central incisor tooth"),
    12: ("424877001", "Permanent maxillary right lateral incisor tooth"),
    13: ("860767006", "Permanent maxillary right canine tooth"),
    14: ("57826002", "Permanent maxillary right first premolar tooth"),
    15: ("36492000", "Permanent maxillary right second premolar tooth"),
    16: ("865995000", "Permanent maxillary right first molar tooth"),
    17: ("863902006", "Permanent maxillary right second molar tooth"),
    18: ("68085002", "Permanent maxillary right third molar tooth"),
    21: ("424399000", "Permanent maxillary left central incisor tooth"),
    22: ("423185002", "Permanent maxillary left lateral incisor tooth"),
    23: ("860780009", "Permanent maxillary left canine tooth"),
    24: ("61897005", "Permanent maxillary left first premolar tooth"),
    25: ("23226009", "Permanent maxillary left second premolar tooth"),
    26: ("865988009", "Permanent maxillary left first molar tooth"),
    27: ("863901004", "Permanent maxillary left second molar tooth"),
    28: ("87704003", "Permanent maxillary left third molar tooth"),
    31: ("425106001", "Mandibular left central incisor tooth"),
    32: ("423331005", "Mandibular left lateral tooth"),
    33: ("860782001", "Mandibular left canine tooth"),
    34: ("2400006", "Mandibular left first premolar tooth"),
    35: ("24573005", "Mandibular left second premolar tooth"),
    36: ("866006002", "Mandibular left first molar tooth"),
    37: ("863898000", "Mandibular left second molar tooth"),
    38: ("74344005", "Mandibular left third molar tooth"),
    41: ("424575004", "Mandibular right central incisor tooth"),
    42: ("423937004", "Mandibular right lateral incisor tooth"),
    43: ("860785004", "Mandibular right canine tooth"),
    44: ("80140008", "Mandibular right first premolar tooth"),
    45: ("8873007", "Mandibular right second premolar tooth"),
    46: ("866005003", "Mandibular right first molar tooth"),
    47: ("863899008", "Mandibular right second molar tooth"),
    48: ("38994002", "Mandibular right third molar tooth"),
    51: ("88824007", "Deciduous maxillary right central incisor tooth"),
    52: ("65624003", "Deciduous maxillary right lateral incisor tooth"),
    53: ("30618001", "Deciduous maxillary right canine tooth"),
    54: ("17505006", "Deciduous maxillary right first molar tooth"),
    55: ("27855007", "Deciduous maxillary right second molar tooth"),
    61: ("51678005", "Deciduous maxillary left central incisor tooth"),
    62: ("43622005", "Deciduous maxillary left lateral incisor tooth"),
    63: ("73937000", "Deciduous maxillary left canine tooth"),
    64: ("45234009", "Deciduous maxillary left first molar tooth"),
    65: ("51943008", "Deciduous maxillary left second molar tooth"),
    71: ("89552004", "Deciduous mandibular left central incisor tooth"),
    72: ("14770005", "Deciduous mandibular left lateral incisor tooth"),
    73: ("43281008", "Deciduous mandibular left canine tooth"),
    74: ("38896004", "Deciduous mandibular left first molar tooth"),
    75: ("49330006", "Deciduous mandibular left second molar tooth"),
    81: ("67834006", "Deciduous mandibular right central incisor tooth"),
    82: ("22445006", "Deciduous mandibular right lateral incisor tooth"),
    83: ("6062009", "Deciduous mandibular right canine tooth"),
    84: ("58646007", "Deciduous mandibular right first molar tooth"),
    85: ("61868007", "Deciduous mandibular right second molar tooth"),
}
# Other words for those of a tooth's name.
_TOOTH_WORDS = {
    **{"maxillary": "upper", "mandibular": "lower", "1st": "first", "2nd": "second", "3rd": "third"},
    **{"cuspid": "canine", "bicuspid": "premolar", "deciduous": "primary", "wisdom": "third molar"},
    **dict.fromkeys(("tooth", "teeth", "permanent", "fdi", "t", "no", "number"), ""),
}


def check(fdi: int) -> int:
    """Return `fdi` if it is the number of a tooth."""
    if fdi not in ALL:
        raise ValueError(f"{fdi!r} is not a tooth's FDI number (11 to 48 for permanent teeth, 51 to 85 for primary)")
    return fdi


def is_primary(fdi: int) -> bool:
    return fdi in PRIMARY


def successor(fdi: int) -> int:
    """The permanent tooth that takes a primary tooth's place; a permanent tooth itself."""
    return fdi - 40 if is_primary(fdi) else fdi


def predecessor(fdi: int) -> int | None:
    """The primary tooth whose place a permanent tooth takes. A molar has none."""
    return fdi + 40 if fdi + 40 in PRIMARY else None


def position(fdi: int) -> int:
    """Its place from the midline: 1 for a central incisor, and 8 for a third molar."""
    return fdi % 10


def is_anterior(fdi: int) -> bool:
    """Whether it is an incisor or a canine."""
    return position(fdi) <= 3


def jaw_of(fdi: int) -> Jaw:
    return "upper" if fdi // 10 in (1, 2, 5, 6) else "lower"


def is_left(fdi: int) -> bool:
    """Whether the tooth is on the patient's left."""
    return fdi // 10 in (2, 3, 6, 7)


def mirrored(fdi: int) -> int:
    """The same tooth on the other side."""
    row = (PRIMARY_ARCH if is_primary(fdi) else ARCH)[jaw_of(fdi)]
    return row[-1 - row.index(fdi)]


def block_index(fdi: int) -> int:
    """Which of `BLOCKS` holds the tooth."""
    return next(index for index, span in enumerate(BLOCKS.values()) if successor(fdi) in ARCH[jaw_of(fdi)][span])


def jaw_block_of(fdi: int) -> str:
    """Such as `upper_incisors`."""
    return f"{jaw_of(fdi)}_{list(BLOCKS)[block_index(fdi)]}"


def width_mm(fdi: int) -> float:
    return _WIDTHS_MM[jaw_of(fdi)][fdi % 10 - 1]


def name(fdi: int) -> str:
    kind = f"primary {_PRIMARY_TYPES[position(fdi) - 1]}" if is_primary(fdi) else _TYPES[position(fdi) - 1]
    return f"{jaw_of(fdi)} {'left' if is_left(fdi) else 'right'} {kind}"


def type_of(fdi: int) -> str:
    """One of `TYPES`."""
    return ("primary " if is_primary(fdi) else "") + name(fdi).split()[-1]


def label(fdi: int, notation: str) -> str:
    """`13`, `#6` or `UR3`; for a primary tooth `53`, `#C` or `URC`."""
    return NOTATIONS[notation][fdi]


def notation_named(text: str) -> str:
    """The key of `NOTATIONS`, however it is capitalised."""
    for notation in NOTATIONS:
        if notation.lower() == text.strip().lower():
            return notation
    raise DentalAIError(f"there is no notation {text!r}; choose from {', '.join(NOTATIONS)}")


def parse(text: str, notation: str = "FDI") -> int | None:
    """The tooth that a label in any notation, or a name such as `upper right canine`, stands for.

    A bare number is FDI, unless the user writes in the Universal `notation`. Only then is a bare letter a tooth.
    """
    plain = re.sub(r"^tooth ?", "", " ".join(text.replace("_", " ").lower().split()))
    if notation == "Universal" and (fdi := _spellings().get(f"#{plain.lstrip('0')}")):
        return fdi
    return _spellings().get(plain)


def named(text: str) -> int | None:
    """As `parse`, and also for `T13`, `1.3`, `Maxillary Right 1st Molar`, and a number and a name that agree."""
    if fdi := parse(text):
        return fdi
    plain = re.sub(r"\b([1-8])\.([1-8])\b", r"\1\2", plain_words(text))
    words = " ".join(_TOOTH_WORDS.get(word, word) for word in plain.split()).split()
    numbers, others = {word for word in words if word.isdigit()}, frozenset(w for w in words if not w.isdigit())
    meant = {*map(parse, numbers), *([_by_words().get(others)] if others else [])}
    return meant.pop() if len(meant) == 1 else None


def plain_words(text: str) -> str:
    """In lower case, with single spaces between its words and numbers, also of `DeepCaries` and `NA1`."""
    parted = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=\d)", " ", text)
    return " ".join(re.sub(r"[_():,-]", " ", parted).lower().split())


@cache
def _by_words() -> dict[frozenset[str], int]:
    return {frozenset(name(fdi).split()): fdi for fdi in ALL}


@cache
def _spellings() -> dict[str, int]:
    names = {fdi: name(fdi) for fdi in ALL}
    return {text.lower(): fdi for labels in (*NOTATIONS.values(), names) for fdi, text in labels.items()}


def code(fdi: int | None) -> tuple[str, str]:
    """The SNOMED CT value and meaning."""
    return ("38199008", "Tooth") if fdi is None else _CODES[fdi]


def colour(fdi: int | None) -> tuple[float, float, float]:
    """An RGB colour that differs from those of the tooth's neighbours and opponents; grey without a number."""
    if fdi is None:
        return (0.7, 0.7, 0.7)
    hue = position(fdi) * 0.382 + (0.23 if jaw_of(fdi) == "lower" else 0) + (0.16 if is_left(fdi) else 0)
    return colorsys.hsv_to_rgb(hue % 1, 0.3 if is_primary(fdi) else 0.6, 0.97)
