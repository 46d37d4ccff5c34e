"""The teeth that an intraoral image's header says it shows."""

import numpy as np
import pytest
from pydicom import Dataset

from dentalai.io.radiographs import read_radiograph
from dentalai.radiograph import TURNS
from dentalai.radiographs.mounts import mounted
from helpers.radiograph_files import write_dicom

PIXELS = np.arange(80 * 100).reshape(80, 100).astype(np.uint8)


def coded(value, meaning, scheme="SCT"):
    item = Dataset()
    item.CodeValue, item.CodeMeaning, item.CodingSchemeDesignator = value, meaning, scheme
    return item


MANDIBLE, JAWS = [coded("91609006", "Mandible")], [coded("T-D1213", "Jaw region", "SRT")]
MOLARS = [coded("866005003", "46"), coded("T-54510", "Mandibular right second molar tooth", "SRT")]


@pytest.mark.parametrize(
    ("header", "places"),
    [
        ({}, None),
        ({"ImageLaterality": "L"}, None),
        ({"ImageLaterality": "B", "AnatomicRegionSequence": MANDIBLE}, None),
        ({"ImageLaterality": "L", "AnatomicRegionSequence": MANDIBLE}, range(31, 39)),
        ({"ImageLaterality": "R", "AnatomicRegionSequence": JAWS}, [*range(11, 19), *range(41, 49)]),
        ({"ImageLaterality": "R", "PrimaryAnatomicStructureSequence": MOLARS}, [46, 47]),
        ({"ImageLaterality": "L", "PrimaryAnatomicStructureSequence": MOLARS}, None),
    ],
)
def test_a_header_states_teeth_or_a_side_of_a_jaw_or_nothing(header, places, tmp_path):
    regions = read_radiograph(write_dicom(tmp_path / "a.dcm", PIXELS, bits=8, **header)).regions
    assert [region.places for region in regions] == ([tuple(places)] if places else [])


@pytest.mark.parametrize("turn", TURNS)
def test_a_region_stays_with_its_image_in_a_mount(turn, tmp_path):
    stated = read_radiograph(write_dicom(tmp_path / "a.dcm", PIXELS, bits=8, PrimaryAnatomicStructureSequence=MOLARS))
    blank = read_radiograph(write_dicom(tmp_path / "b.dcm", PIXELS * (PIXELS == 1), bits=8))
    mount = mounted([blank, blank, blank, stated]).turned(turn)
    x, y = (np.multiply(mount.regions[0].middle, mount.pixels.shape[::-1])).astype(int)
    assert len(np.unique(mount.pixels[y - 5 : y + 5, x - 5 : x + 5])) > 50
