"""FDI tooth numbers, and the notations, names, blocks, codes and colours that follow from them."""

import colorsys
import re
from functools import cache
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

#: Each permanent tooth in each notation. No two notations share a label.
NOTATIONS: dict[str, dict[int, str]] = {
    "FDI": {fdi: str(fdi) for fdi in PERMANENT},
    "Universal": {fdi: f"#{number}" for number, fdi in enumerate(ARCH["upper"] + ARCH["lower"][::-1], 1)},
    "Palmer": {fdi: f"{('UR', 'UL', 'LL', 'LR')[fdi // 10 - 1]}{fdi % 10}" for fdi in PERMANENT},
}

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

# Mean mesiodistal crown widths, central incisor to third molar.
_WIDTHS_MM: dict[Jaw, tuple[float, ...]] = {
    "upper": (8.6, 6.7, 7.7, 7.1, 6.8, 10.3, 9.6, 8.8),
    "lower": (5.3, 5.9, 6.8, 7.0, 7.1, 11.1, 10.6, 10.2),
}

# DICOM's CID 4018 as pydicom has it. Loading pydicom's tables would take a tenth of a whole analysis.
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
}


def check(fdi: int) -> int:
    """Return `fdi` if it is the number of a permanent tooth."""
    if fdi not in PERMANENT:
        raise ValueError(f"{fdi!r} is not a permanent tooth's FDI number (11-18, 21-28, 31-38, 41-48)")
    return fdi


def jaw_of(fdi: int) -> Jaw:
    return "upper" if fdi // 10 in (1, 2) else "lower"


def is_left(fdi: int) -> bool:
    """Whether the tooth is on the patient's left."""
    return fdi // 10 in (2, 3)


def mirrored(fdi: int) -> int:
    """The same tooth on the other side."""
    return ARCH[jaw_of(fdi)][15 - ARCH[jaw_of(fdi)].index(fdi)]


def block_index(fdi: int) -> int:
    """Which of `BLOCKS` holds the tooth."""
    return next(index for index, span in enumerate(BLOCKS.values()) if fdi in ARCH[jaw_of(fdi)][span])


def jaw_block_of(fdi: int) -> str:
    """Such as `upper_incisors`."""
    return f"{jaw_of(fdi)}_{list(BLOCKS)[block_index(fdi)]}"


def width_mm(fdi: int) -> float:
    return _WIDTHS_MM[jaw_of(fdi)][fdi % 10 - 1]


def name(fdi: int) -> str:
    return f"{jaw_of(fdi)} {'left' if is_left(fdi) else 'right'} {_TYPES[fdi % 10 - 1]}"


def label(fdi: int, notation: str) -> str:
    """`13`, `#6` or `UR3`."""
    return NOTATIONS[notation][fdi]


def reworded(text: str, notation: str) -> str:
    """A sentence whose only two-digit numbers are teeth, in another notation."""
    return re.sub(r"\b[1-4][1-8]\b", lambda found: label(int(found[0]), notation), text)


def notation_named(text: str) -> str:
    """The key of `NOTATIONS`, however it is capitalised."""
    for notation in NOTATIONS:
        if notation.lower() == text.strip().lower():
            return notation
    raise DentalAIError(f"there is no notation {text!r}; choose from {', '.join(NOTATIONS)}")


def parse(text: str, notation: str = "FDI") -> int | None:
    """The tooth that a label in any notation, or a name such as `upper right canine`, stands for.

    A bare number is FDI, unless the user writes in the Universal `notation` and it is one of that.
    """
    plain = re.sub(r"^tooth ?", "", " ".join(text.replace("_", " ").lower().split()))
    if notation == "Universal" and (fdi := _spellings().get(f"#{plain.lstrip('0')}")):
        return fdi
    return _spellings().get(plain)


@cache
def _spellings() -> dict[str, int]:
    names = {fdi: name(fdi) for fdi in PERMANENT}
    return {text.lower(): fdi for labels in (*NOTATIONS.values(), names) for fdi, text in labels.items()}


def code(fdi: int | None) -> tuple[str, str]:
    """The SNOMED CT value and meaning."""
    return ("38199008", "Tooth") if fdi is None else _CODES[fdi]


def colour(fdi: int | None) -> tuple[float, float, float]:
    """An RGB colour that differs from those of the tooth's neighbours and opponents; grey without a number."""
    if fdi is None:
        return (0.7, 0.7, 0.7)
    hue = (fdi % 10 * 0.382 + 0.23 * (jaw_of(fdi) == "lower") + 0.16 * is_left(fdi)) % 1
    return colorsys.hsv_to_rgb(hue, 0.6, 0.97)
