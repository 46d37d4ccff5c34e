"""Which way up, and which way round, a DICOM radiograph says that it is stored."""

from collections.abc import Sequence

import numpy as np

from dentalai.errors import DentalAIError
from dentalai.radiograph import Turn, turn_onto_screen

_AXIAL = (1, 0, 0, 0, 1, 0)
_AXES = str.maketrans("RPH", "LAF")


def dicom_turn(patient_orientation: Sequence[str], image_orientation: Sequence[float]) -> Turn:
    """What brings it upright, with its rows running to the patient's left and its columns to the feet."""
    stated = {turn for turn in (_by_letters(patient_orientation), _by_cosines(image_orientation)) if turn is not None}
    if len(stated) > 1:
        raise DentalAIError(
            "its Patient Orientation and its Image Orientation contradict each other, so left and right are unknown"
        )
    return stated.pop() if stated else Turn()


def _by_letters(directions: Sequence[str]) -> Turn | None:
    """They name where a row, and then a column, runs to. An oblique one has several letters, such as `PR`."""
    across, down = (text.upper() for text in (*directions, "", "")[:2])
    transpose = across.startswith(("F", "H"))
    across, down = (down, across) if transpose else (across, down)
    if {"L", "R"} <= set(across) or (across and across[:1].translate(_AXES) == down[:1].translate(_AXES)):
        raise DentalAIError("its Patient Orientation contradicts itself, so left and right are unknown")
    if not {"L", "R"} & set(across) or (transpose and not down):
        return None
    return Turn(transpose, rows=down.startswith("H"), columns="R" in across)


def _by_cosines(cosines: Sequence[float]) -> Turn | None:
    """Converters write the axial plane where they know nothing, and a view from the side tells no left from right."""
    if len(cosines) != len(_AXIAL) or np.allclose(cosines, _AXIAL, atol=0.01):
        return None
    row, column = np.reshape(cosines, (2, 3))
    return turn_onto_screen(row, column) if np.abs(np.cross(row, column)).argmax() else None
