"""The overview picture: the findings drawn on the scan."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from dentalai import teeth
from dentalai.findings import Canal, ScanFindings, Slice
from dentalai.findings.result import ScanResult
from dentalai.geometry import Array, Box, Grid
from dentalai.imaging.curved_mpr import CurvedMPR
from dentalai.imaging.morphology import eroded
from dentalai.io.overview.margins import MARGIN, with_margins, write_numbers
from dentalai.terminology import GROUPS
from dentalai.volume import Volume

_ZOOM = 2
_SLICE_MM = 88.0
_PLAIN_PIXELS = 500


def scan_picture(result: ScanResult, scan: Volume) -> Image.Image:
    """The panoramic view, for the slices method with a slice of each jaw; the scan's middle slices if there is none."""
    findings = result.findings
    if result.panorama is None:
        rows = [_middle_slices(scan)]
    else:
        rows = [_outlined_panorama(result.panorama, result.groups[GROUPS[0]], findings)]
        if findings.method == "slices":
            rows.append(_key_slices(scan, findings, rows[0].width))
    return Image.fromarray(np.vstack([np.asarray(row) for row in rows]))


def _rgb(fdi: int | None) -> tuple[int, ...]:
    return tuple(round(255 * part) for part in teeth.colour(fdi))


def _outlined_panorama(panorama: CurvedMPR, segments: dict[str, Volume], findings: ScanFindings) -> Image.Image:
    plain = Image.fromarray(with_margins(panorama.pixels))
    image = plain.resize((plain.width * _ZOOM, plain.height * _ZOOM), Image.Resampling.BICUBIC).convert("RGB")
    for segment_id, segment in segments.items():
        points = segment.grid.points(np.argwhere(segment.array > 0.5))
        pixels = np.round((panorama.project(points) + np.array([0.5, MARGIN + 0.5])) * _ZOOM).astype(int)
        corner = pixels.min(0) - 6
        shadow = np.zeros((np.ptp(pixels, axis=0) + 13)[::-1], np.float32)
        shadow[tuple((pixels - corner).T[::-1])] = 1
        inside = ndimage.gaussian_filter(ndimage.maximum_filter(shadow, 3), 2) > 0.5
        edge = inside & ~eroded(eroded(np.pad(inside, 1)))[1:-1, 1:-1]
        image.paste(findings.style(segment_id).rgb, tuple(corner.tolist()), Image.fromarray(edge))
    for canal in findings.canals:
        _draw_canal(image, panorama, canal)
    if not segments:
        for tooth in findings.teeth:
            ends = panorama.project(tooth.box.center + np.outer((0.5, -0.5), tooth.box.size[2] * tooth.box.axes[2]))
            column, (top, bottom) = findings.panorama_columns[tooth.id], ends[:, 1] + MARGIN
            ImageDraw.Draw(image).line([_ZOOM * v for v in (column, top, column, bottom)], _rgb(tooth.fdi), 2)
    write_numbers(image, findings, _ZOOM)
    return image


def _draw_canal(image: Image.Image, panorama: CurvedMPR, canal: Canal) -> None:
    """A bridged stretch is dotted."""
    places = (panorama.project(np.array(canal.points)) + np.array([0.5, MARGIN + 0.5])) * _ZOOM
    draw, colour = ImageDraw.Draw(image), tuple(round(255 * part) for part in canal.definition.colour)
    shown = (
        (places[:, 0] > _ZOOM) & (places[:, 0] < image.width - _ZOOM) & (places[:, 1] < image.height - _ZOOM * MARGIN)
    )
    for index in np.flatnonzero(shown[1:] & shown[:-1]):
        if canal.seen[index] and canal.seen[index + 1]:
            draw.line(places[index : index + 2].ravel().tolist(), colour, 4)
        else:
            draw.circle(places[index : index + 2].mean(0).tolist(), 2.5, "yellow")


def grey_section(scan: Volume, grid: Grid) -> Image.Image:
    plane = scan.around(Box.bounding(grid.corners), float(grid.spacing[2])).resample(grid, outside=np.nan).array[0]
    low, high = np.nanpercentile(plane, (15, 99.7)) if np.isfinite(plane).any() else (0, 1)
    return Image.fromarray(np.nan_to_num(np.interp(plane, (low, high), (0, 255))).astype(np.uint8)).convert("RGB")


def _middle_slices(scan: Volume) -> Image.Image:
    pixel_mm = Box.bounding(scan.grid.corners).size.max() / _PLAIN_PIXELS
    views = (np.eye(3), np.array([[0, 1, 0], [0, 0, -1], [-1.0, 0, 0]]))
    grids = [Grid.around(scan.grid.center, (1, _PLAIN_PIXELS, _PLAIN_PIXELS), pixel_mm, axes) for axes in views]
    return Image.fromarray(np.hstack([np.asarray(grey_section(scan, grid)) for grid in grids]))


def _key_slices(scan: Volume, findings: ScanFindings, width: int) -> Image.Image:
    row = Image.new("RGB", (width, width // 2))
    for place, jaw in enumerate(teeth.JAWS):
        if own := [entry for entry in findings.slices if entry.zone == f"{jaw}_teeth"]:
            entry = own[len(own) // 4 if jaw == "upper" else 3 * len(own) // 4]
            row.paste(_boxed_slice(scan, findings, entry, row.height), (place * row.height, 0))
    return row


def _boxed_slice(scan: Volume, findings: ScanFindings, entry: Slice, pixels: int) -> Image.Image:
    frame, pixel_mm = findings.frame, _SLICE_MM / pixels
    middle = np.array([0, 3, entry.position - frame.origin[2]])
    image = grey_section(scan, Grid.around(frame.from_head(middle), (1, pixels, pixels), pixel_mm, frame.axes))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(13)
    for box in entry.boxes:
        corners: Array = (box.rectangle - np.tile((frame.origin + middle)[:2], 2)) / pixel_mm + pixels / 2
        draw.rectangle(
            corners.tolist(),
            outline=_rgb(box.fdi) if box.kind == "tooth" else "gray",
            width=2 if box.kind == "tooth" else 1,
        )
        if box.kind == "tooth":
            at = ((corners[:2] + corners[2:]) / 2).tolist()
            draw.text(at, findings.label(box.fdi) or "?", "white", font, "mm", stroke_width=2, stroke_fill="black")
    draw.text((8, 8), f"R    {entry.zone.replace('_', ' ')}, z = {entry.position:.1f} mm", "white", font)
    return image
