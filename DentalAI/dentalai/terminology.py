"""Everything that can be found or measured: its name, code, colour and place in the tables.

The rest of the package loops over these rows. A new structure or quantity is a new row here.
"""

import colorsys
import re
import zlib
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from dentalai import teeth

Colour = tuple[float, float, float]
Category = Literal["anatomy", "lesion", "restoration", "other"]
Unit = Literal["mm", "mm2", "mm3", "deg", "%", "px", ""]

#: The kinds of image.
MODALITIES = CBCT, PANORAMIC, INTRAORAL = ("cbct", "panoramic", "intraoral")
#: A scan's segments are kept in these groups, each with a file and a node of its own. The first has the teeth.
GROUPS = ("segments", "anatomy", "canals", "pulps")
APICAL_LESION = "apical_periodontitis"
GREY: Colour = (0.7, 0.7, 0.7)


class Code(NamedTuple):
    """A coded concept of DICOM."""

    scheme: str
    value: str
    meaning: str


def snomed(value: str, meaning: str) -> Code:
    return Code("SCT", value, meaning)


def private(value: str, meaning: str) -> Code:
    """DentalAI's own scheme stands in where DICOM's part of SNOMED CT has no code."""
    return Code("99DENTALAI", value, meaning)


_TISSUE, _TOOTH = snomed("85756007", "Tissue"), snomed("38199008", "Tooth")
_PROSTHESIS, _SINUS = snomed("27606000", "Dental Prosthesis"), snomed("15924003", "Maxillary sinus")
_CANAL = private("mandibular-canal", "Mandibular canal")
CATEGORY_CODES: dict[Category, Code] = {
    "anatomy": snomed("123037004", "Anatomical Structure"),
    "lesion": snomed("49755003", "Morphologically Abnormal Structure"),
    "restoration": snomed("260787004", "Physical object"),
    "other": _TISSUE,
}


@dataclass(frozen=True)
class Concept:
    """A kind of finding."""

    id: str
    name: str
    category: Category
    code: Code
    colour: Colour
    #: In a scan, the segments of one layer exclude each other. A segment without a layer may overlap any other.
    layer: str = ""
    #: What other data sets and programs call it.
    synonyms: tuple[str, ...] = ()
    #: Its column in a batch's summary, if not its name.
    batch_column: str = ""
    #: Whether it describes a tooth, and so has no segment of its own.
    describes_tooth: bool = False
    #: Whether its outline is drawn bold and filled, because it is small and must not be missed.
    emphasised: bool = False
    #: A sentence that stands under its list in the panel.
    caution: str = ""
    #: One of `GROUPS`, and its value in `anatomy.nii.gz`, which is ToothFairy's.
    group: str = GROUPS[0]
    label_value: int = 0
    #: Whether nearly every scan has it, so that a summary does not describe it.
    routine: bool = False
    #: Of its surface in the 3D view.
    opacity: float = 1.0


_ORANGE, _BONE = (1.0, 0.55, 0.0), (0.95, 0.84, 0.57)
# fmt: off
CONCEPTS = {concept.id: concept for concept in (
    Concept("tooth", "Tooth", "anatomy", _TOOTH, (0.45, 0.85, 0.55), "teeth"),
    Concept("pulp", "Pulp", "anatomy", private("pulp", "Dental pulp"), (0.95, 0.35, 0.6), "within teeth",
            group="pulps", label_value=100, routine=True),
    Concept("enamel", "Enamel", "anatomy", private("enamel", "Dental enamel"), (0.85, 0.95, 1.0)),
    Concept("anatomical_crown", "Anatomical crown", "anatomy", private("anatomical-crown", "Anatomical crown"),
            (0.6, 0.75, 0.9)),
    Concept("bone", "Bone", "anatomy", snomed("272673000", "Bone"), _BONE, "bone"),
    Concept("mandible", "Mandible", "anatomy", snomed("91609006", "Mandible"), _BONE, "bone",
            ("lower jawbone", "lower jaw"), group="anatomy", label_value=1, routine=True, opacity=0.35),
    Concept("maxilla", "Maxilla", "anatomy", snomed("70925003", "Maxilla"), (0.9, 0.75, 0.6), "bone",
            ("upper jawbone", "upper jaw"), group="anatomy", label_value=2, routine=True, opacity=0.25),
    Concept("canal_right", "Right mandibular canal", "anatomy", _CANAL, (1.0, 0.3, 0.25), "within bone",
            ("right inferior alveolar canal",), group="canals", label_value=4),
    Concept("canal_left", "Left mandibular canal", "anatomy", _CANAL, (1.0, 0.3, 0.25), "within bone",
            ("left inferior alveolar canal",), group="canals", label_value=3),
    Concept("sinus_right", "Right maxillary sinus", "anatomy", _SINUS, (0.45, 0.7, 0.95), "bone",
            group="anatomy", label_value=6, routine=True, opacity=0.3),
    Concept("sinus_left", "Left maxillary sinus", "anatomy", _SINUS, (0.45, 0.7, 0.95), "bone",
            group="anatomy", label_value=5, routine=True, opacity=0.3),
    Concept("canal_relation", "Near the canal", "anatomy", _TOOTH, _ORANGE, describes_tooth=True),
    Concept("sinus_relation", "Near the sinus", "anatomy", _TOOTH, _ORANGE, describes_tooth=True),
    Concept("implant_site", "Implant sites", "anatomy", _TOOTH, _ORANGE, describes_tooth=True),
    Concept("bone_level", "Bone level", "anatomy", _TOOTH, _ORANGE, describes_tooth=True),
    Concept("impaction", "Impacted", "anatomy", _TOOTH, _ORANGE, describes_tooth=True),
    Concept("canine_position", "Canine's position", "anatomy", _TOOTH, _ORANGE,
            batch_column="Canines", describes_tooth=True),
    Concept("canine_angulation", "Canine's angulation", "anatomy", _TOOTH, _ORANGE,
            batch_column="Canines", describes_tooth=True),
    Concept("canine_mark", "Canine", "anatomy", _TOOTH, _ORANGE, emphasised=True),
    Concept("caries", "Caries", "lesion", snomed("80967001", "Dental caries"), (1.0, 0.1, 0.1), "within teeth",
            batch_column="Suspected caries", emphasised=True,
            caution="Surfaces and types are model-labelled and unchecked."),
    Concept("apical_periodontitis", "Apical periodontitis", "lesion", private("apical-lesion", "Apical periodontitis"),
            (0.65, 0.3, 0.95), "within bone", emphasised=True),
    Concept("filling", "Filling", "restoration", private("filling", "Dental filling"), (0.2, 0.45, 1.0),
            "within teeth", group="pulps"),
    Concept("bridge", "Bridge", "restoration", _PROSTHESIS, (0.75, 0.6, 0.2)),
    Concept("pontic", "Pontic", "restoration", _PROSTHESIS, GREY, "teeth"),
    Concept("implant", "Implant", "restoration", _PROSTHESIS, GREY, "teeth"),
    Concept("crown", "Crown", "restoration", private("crown", "Prosthetic crown"), (0.95, 0.8, 0.1),
            "within teeth", group="pulps", label_value=9),
    Concept("root_canal_filling", "Root canal filling", "restoration", private("root-filling", "Root canal filling"),
            (1.0, 0.5, 0.1), "within teeth", group="pulps"),
    Concept("orthodontic_device", "Orthodontic device", "restoration", private("orthodontic", "Orthodontic device"),
            (0.2, 0.85, 0.9)),
    Concept("other", "Other", "other", _TISSUE, GREY),
)}
# fmt: on
JAW_BONES: dict[teeth.Jaw, str] = {"lower": "mandible", "upper": "maxilla"}
CANALS, SINUSES = ("canal_right", "canal_left"), ("sinus_right", "sinus_left")


@dataclass(frozen=True)
class Quantity:
    """A kind of measurement."""

    id: str
    #: Its column's title, before the unit.
    title: str
    #: On a radiograph without calibration, lengths and areas are in pixels instead.
    unit: Unit
    #: For a distance to neighbouring teeth, `{number}` and `{rank}` stand for `2` and `second nearest`.
    code: Code
    #: The words for its values from 0, if it is a grade that has some.
    grades: tuple[str, ...] = ()


#: In the order of the DICOM report, in which a quantity follows those that every segment with it has too.
QUANTITIES = {
    quantity.id: quantity
    for quantity in (
        Quantity("volume", "Volume", "mm3", snomed("118565006", "Volume")),
        Quantity("area", "Area", "mm2", snomed("42798000", "Area")),
        Quantity("length", "Length", "mm", snomed("410668003", "Length")),
        Quantity("tilt", "Tilt", "deg", private("tilt", "Tilt against the head's vertical")),
        Quantity("bridged_length", "Bridged", "mm", private("bridged", "Length that was not seen but bridged")),
        Quantity("canal_distance", "Distance to the canal", "mm", private("canal-gap", "Distance to the canal")),
        Quantity("sinus_distance", "Distance to the sinus", "mm", private("sinus-gap", "Distance to the sinus")),
        Quantity("gap", "Gap", "mm", private("gap", "Gap between the neighbouring teeth")),
        Quantity("bone_height", "Bone height", "mm", private("bone-height", "Height of bone from the crest")),
        *(
            Quantity(f"ridge_width_{mm}", f"Width at {mm} mm", "mm", private(f"width-{mm}", f"Ridge width at {mm} mm"))
            for mm in (1, 3, 5)
        ),
        Quantity("bone_level", "Bone level", "mm", private("bone-level", "Cementoenamel junction to alveolar crest")),
        Quantity("root_share", "Share of the root", "%", private("root-share", "Bone level as a share of the root")),
        Quantity("angle", "Angle", "deg", private("angle", "Long axis against the neighbour's")),
        Quantity("root_distance", "Distance", "mm", private("root-gap-{number}", "Distance to the {rank} root")),
        Quantity(
            "root_resorption",
            "Resorption",
            "",
            private("resorption-{number}", "Root resorption: 0 none, 1 into dentin, 2 to the pulp"),
            ("none", "into dentin", "to the pulp"),
        ),
        Quantity("buccal_offset", "Buccal offset", "mm", private("buccal-offset", "Buccal offset from the arch")),
        Quantity("gamma", "Gamma", "deg", private("gamma", "Gamma: long axis against the occlusal line")),
        Quantity("alpha", "Alpha", "deg", private("alpha", "Alpha: long axis against the midline")),
        Quantity("d", "d", "mm", private("d", "Cusp tip's distance from the occlusal line")),
        Quantity("sector", "Sector", "", private("sector", "Sector of Ericson and Kurol")),
    )
}


@dataclass(frozen=True)
class Table:
    """A table of findings, which every result of its modality has."""

    #: Its part of a result in the scene, and the name of its CSV file.
    role: str
    modality: str
    #: The concept whose findings are its rows. Without one, it has them all.
    concept: str
    #: The title of the column of tooth numbers, or of names if it has no concept.
    subject: str
    #: Quantities, attributes, `site`, `score` and `verdict`. Any others that its findings have come after them.
    columns: tuple[str, ...]
    #: The titles that differ from a column's name. `to` is the tooth that a distance is measured to.
    titles: tuple[tuple[str, str], ...] = ()


# fmt: off
TABLES = (
    Table("caries", PANORAMIC, "caries", "Tooth", ("site", "type", "area", "score", "verdict"),
          (("site", "Surface"), ("type", "Type (model-labelled)"))),
    Table("canines", PANORAMIC, "canine_angulation", "Canine",
          ("status", "gamma", "alpha", "d", "sector", "position", "resorption"),
          (("position", "Position (indication)"),)),
    Table("impactions", PANORAMIC, "impaction", "Tooth", ("winter", "to", "angle"), (("to", "Neighbour"),)),
    Table("canines", CBCT, "canine_position", "Canine", ("status", "position", "to", "root_distance", "buccal_offset"),
          (("to", "Root"),)),
    Table("caries", INTRAORAL, "caries", "Tooth", ("site", "depth", "area", "score", "verdict"),
          (("site", "Surface"), ("type", "Type (model-labelled)"))),
    Table("bone_levels", INTRAORAL, "bone_level", "Tooth", ("site", "bone_level", "root_share"),
          (("site", "Surface"),)),
    Table("areas", INTRAORAL, "", "Class", ("area",)),
)
# fmt: on


def concept_of(concept_id: str) -> Concept:
    """A class that only a user's own model knows is tissue, in a colour that follows from its name."""
    if concept_id in CONCEPTS:
        return CONCEPTS[concept_id]
    colour = colorsys.hsv_to_rgb(zlib.crc32(concept_id.encode()) / 2**32, 0.7, 0.95)
    return Concept(concept_id, concept_id.replace("_", " ").capitalize(), "other", _TISSUE, colour)


def opposite(concept_id: str) -> str:
    """The same structure on the other side. One that has no side is its own opposite."""
    structure, _, side = concept_id.rpartition("_")
    return {"left": f"{structure}_right", "right": f"{structure}_left"}.get(side, concept_id)


def tooth_concept(fdi: int | None) -> Concept:
    """With that tooth's own code and colour."""
    return replace(CONCEPTS["tooth"], code=snomed(*teeth.code(fdi)), colour=teeth.colour(fdi))


def named(text: str) -> Concept | None:
    """The concept that a segment's or a label's name stands for, such as `Lower Jawbone` or `filling 2`."""
    plain = re.sub(r" \d+$", "", " ".join(text.replace("_", " ").lower().split()))
    for concept in CONCEPTS.values():
        if plain in (concept.id.replace("_", " "), concept.name.lower(), *concept.synonyms):
            return concept
    return None


@dataclass(frozen=True)
class Style:
    """How a segment is named, coloured and coded."""

    name: str
    concept: Concept

    @property
    def rgb(self) -> tuple[int, ...]:
        return tuple(round(255 * part) for part in self.concept.colour)

    @property
    def category_code(self) -> Code:
        return CATEGORY_CODES[self.concept.category]

    @property
    def terminology_entry(self) -> str:
        """As Slicer writes one."""
        context, regions = "Segmentation category and type - DICOM master list", "Anatomic codes - DICOM master list"
        return f"{context}~{'^'.join(self.category_code)}~{'^'.join(self.concept.code)}~^^~{regions}~^^~^^"
