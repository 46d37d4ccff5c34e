"""The grey values of a DICOM file's frames, for scans and radiographs alike."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.filereader import data_element_generator
from pydicom.pixels.processing import apply_color_lut
from pydicom.pixels.utils import as_pixel_options
from scipy.special import expit

from dentalai.errors import DentalAIError
from dentalai.geometry import Array
from dentalai.io.dicom_attributes import GREY_SCALE, decimals, holders_of
from dentalai.io.dicom_codecs import decoder_for
from dentalai.radiograph import grey

_SHORT = np.iinfo(np.int16)
_HELD_BYTES = 1 << 22


class DicomFrames:
    """A file whose frames are decoded as they are asked for, on any thread. Use it within `discreetly`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._naming_damage():
            self.dataset = dataset = pydicom.dcmread(path, force=True, defer_size=_HELD_BYTES)
            # Old devices write no file meta information, and anonymisers drop what has only one sensible value.
            plain = uid.ImplicitVRLittleEndian if dataset.original_encoding[0] else uid.ExplicitVRLittleEndian
            syntax = dataset.file_meta.TransferSyntaxUID = dataset.file_meta.get("TransferSyntaxUID") or plain
            for keyword, usual in (
                ("SamplesPerPixel", 1),
                ("PhotometricInterpretation", "MONOCHROME2"),
                ("PlanarConfiguration", 0),
                ("PixelRepresentation", 0),
                ("BitsStored", dataset.BitsAllocated),
            ):
                if not dataset.get(keyword):
                    setattr(dataset, keyword, usual)
            # Large uncompressed pixels stay in the file, or a scan would be in memory twice.
            stored = dataset.get_item("PixelData", keep_deferred=True)
            is_plain = syntax in (uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian)
            self._start, self._is_implicit = 0, getattr(stored, "is_implicit_VR", False)
            if is_plain and isinstance(stored, RawDataElement) and not stored.value:
                self._start = stored.value_tell
            else:
                dataset.get("PixelData")  # read once, before the threads ask for it
        try:
            self._decoder = decoder_for(syntax)
        except NotImplementedError:
            raise DentalAIError(
                f"{path.name} is compressed as {syntax.name}, which DentalAI does not read; export it uncompressed"
            ) from None

    @property
    def is_inverse(self) -> bool:
        """Whether its lowest value is meant to be white."""
        photometric, shape = self.dataset.PhotometricInterpretation, self.dataset.get("PresentationLUTShape")
        return bool(photometric == "MONOCHROME1" or shape == "INVERSE")

    def modality_values(self, index: int) -> Array:
        """The frame after its modality table, or its slope and intercept. Whole numbers stay as narrow as they can."""
        with self._naming_damage():
            return self._rescaled(self._grey(*self._decoded(index)), index)

    def modality_values_of(self, path: Path, pixels_at: int) -> Array:
        """The same for another slice whose `Header` has this one's coding. Its header is then not parsed again."""
        with self._naming_damage(path), path.open("rb") as file:
            file.seek(pixels_at)
            stored = next(data_element_generator(file, self._is_implicit, is_little_endian=True)).value or b""
            pixels, stated = self._decoder.as_array(stored, index=0, raw=True, **self._options)
            return self._rescaled(self._grey(pixels, stated), 0)

    def _rescaled(self, values: Array, index: int) -> Array:
        holders = holders_of(self.dataset, index, GREY_SCALE)
        if table := _table(holders, "ModalityLUTSequence"):
            return _looked_up(values, table)
        (slope,), (intercept,) = (decimals(holders, key, 1) or (0,) for key in ("RescaleSlope", "RescaleIntercept"))
        slope = slope or 1
        if (slope, intercept) == (1, 0):
            return values
        scaled = values.astype(np.float32) * np.float32(slope) + np.float32(intercept)
        is_whole = values.dtype.kind != "f" and slope % 1 == intercept % 1 == 0
        is_short = is_whole and _SHORT.min <= scaled.min() <= scaled.max() <= _SHORT.max
        return scaled.astype(np.int16) if is_short else scaled

    def presented(self, index: int) -> Array:
        """The frame after its VOI table or curve too. A linear window would only cut values off, and is left out."""
        values = self.modality_values(index)
        with self._naming_damage():
            holders = holders_of(self.dataset, index, GREY_SCALE)
            if table := _table(holders, "VOILUTSequence"):
                return _looked_up(values, table)
            center, width = (decimals(holders, keyword, 1) for keyword in ("WindowCenter", "WindowWidth"))
            if center and any(width) and any(holder.get("VOILUTFunction") == "SIGMOID" for holder in holders):
                return np.asarray(expit(4 * (values.astype(np.float32) - center[0]) / width[0]))
        return values

    def _grey(self, pixels: Array, stated: dict[str, str | int]) -> Array:
        pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
        photometric = str(stated["photometric_interpretation"])
        if photometric == "PALETTE COLOR":
            return grey(apply_color_lut(pixels, self.dataset))
        # The first channel is the luminance. It is also that of a grey image in RGB that is only labelled as YBR.
        return pixels[..., 0] if pixels.ndim == 3 and photometric.startswith("YBR_FULL") else grey(pixels)

    def _decoded(self, index: int) -> tuple[Array, dict[str, str | int]]:
        if not self._start:
            return self._decoder.as_array(self.dataset, index=index, raw=True)
        with self._path.open("rb") as file:
            file.seek(self._start)
            return self._decoder.as_array(file, index=index, raw=True, **self._options)

    @cached_property
    def _options(self) -> dict[str, Any]:
        return as_pixel_options(self.dataset, pixel_keyword="PixelData")

    @contextmanager
    def _naming_damage(self, path: Path | None = None) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, MemoryError, PermissionError):
            raise
        except Exception as error:  # pydicom raises many kinds
            raise DentalAIError(f"{(path or self._path).name} is damaged or incomplete") from error


def _table(holders: Sequence[Dataset], keyword: str) -> Dataset | None:
    """The first one, which is the default."""
    return next((item for holder in holders for item in holder.get(keyword) or [] if item.get("LUTData")), None)


def _looked_up(values: Array, table: Dataset) -> Array:
    """Pydicom's functions fail on tables of 8 or 12 bits, and on those that stand in a functional group."""
    count, first, _ = table.LUTDescriptor
    entries = table.LUTData
    if isinstance(entries, bytes):
        word = "<u2" if table.original_encoding[1] else ">u2"
        entries = np.frombuffer(entries, np.uint8 if len(entries) < 2 * (count % 2**16 or 2**16) else word)
    return np.asarray(np.asarray(entries, np.uint16).take(values.round().astype(np.int32) - first, mode="clip"))
