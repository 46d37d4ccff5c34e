"""Which teeth the header of an intraoral image says that it shows."""

from __future__ import annotations

import re

from dentalai import teeth
from dentalai.system.deferred import pydicom

_BY_CODE = {teeth.code(fdi)[0]: fdi for fdi in teeth.ALL} | {str(fdi): fdi for fdi in teeth.ALL}
#: The regions of CID 4016, by their SNOMED CT codes and by the older ones.
_JAWS = {
    **dict.fromkeys(("70925003", "T-11170"), ("upper",)),
    **dict.fromkeys(("91609006", "T-11180"), ("lower",)),
    **dict.fromkeys(("661005", "T-D1213"), teeth.JAWS),
}


def stated_places(dataset: pydicom.Dataset) -> tuple[int, ...]:
    """The teeth that it lists, or else the side of the jaw that it names. Empty if it contradicts itself."""
    side = str(dataset.get("ImageLaterality") or dataset.get("Laterality") or "")
    regions = (str(item.get("CodeValue")) for item in dataset.get("AnatomicRegionSequence") or ())
    jaws = {jaw for code in regions for jaw in _JAWS.get(code, ())}
    region = [
        fdi
        for fdi in teeth.PERMANENT
        if teeth.jaw_of(fdi) in (jaws or teeth.JAWS) and side != ("R" if teeth.is_left(fdi) else "L")
    ]
    if listed := tuple(filter(None, map(_tooth_of, dataset.get("PrimaryAnatomicStructureSequence") or ()))):
        return listed if any(teeth.successor(fdi) in region for fdi in listed) else ()
    return tuple(region) if jaws and side in ("R", "L") else ()


def _tooth_of(item: pydicom.Dataset) -> int | None:
    """Some teeth have had several codes, and all of them have the same meaning."""
    words = re.findall("[a-z]+", str(item.get("CodeMeaning")).lower())  # a number there may be of any notation
    return _BY_CODE.get(str(item.get("CodeValue"))) or teeth.named(" ".join(words))
