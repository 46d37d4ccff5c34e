"""Small pictures of one place of the chart, with its findings drawn in."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dentalai import teeth
from dentalai.findings import BoneLevel, Finding, RadiographFindings, ScanFindings
from dentalai.findings.result import AnyResult
from dentalai.geometry import Array, Grid, rectangle_middles
from dentalai.imaging.masks import Mask
from dentalai.imaging.morphology import dilated
from dentalai.io.overview.cbct import grey_section
from dentalai.io.overview.radiograph import LINE_RGB, draw_bone_levels, outlined
from dentalai.radiograph import Radiograph
from dentalai.radiographs.canonical_frame import CanonicalFrame, typical
from dentalai.volume import Volume

#: Of the area around a tooth on a panoramic, in units of the standard frame.
_REACH = np.array([62, 62])
_PIXELS = 360
_SECTION_MM = 36


def close_ups(result: AnyResult, fdi: int | None, members: Sequence[Finding], across: Grid | None) -> list[Image.Image]:
    """For a scan, the sections across the arch and along it. `across` is the first."""
    findings, image = result.findings, result.image
    if isinstance(findings, ScanFindings) and isinstance(image, Volume) and across and fdi:
        buccal, down, leftward = across.steps[::-1] / across.spacing[2]
        inner, ends = "palatal" if teeth.jaw_of(fdi) == "upper" else "lingual", ("distal", "mesial")
        views = (
            (np.array([buccal, down, leftward]), (inner, "buccal")),
            (np.array([leftward, down, -buccal]), ends[::-1] if teeth.is_left(fdi) else ends),
        )
        return [_section(result, findings, image, fdi, across.center, axes, sides) for axes, sides in views]
    if isinstance(findings, RadiographFindings) and isinstance(image, Radiograph) and findings.frame:
        frame, masks = CanonicalFrame(*np.array(findings.frame)), result.shown_masks
        shown = [one.id for one in members if one.id in masks]
        around = [own for own in (teeth.IDS.get(fdi or 0), *shown) if own in masks]
        if around or fdi:
            middle = rectangle_middles(masks[around[0]].rectangle) if around else frame.to_image(typical(fdi or 0)[:2])
            area = np.r_[middle - _REACH * frame.scale, middle + _REACH * frame.scale]
            return [outlined(image, [(findings.style(own), masks[own], "") for own in shown], area, (_PIXELS, _PIXELS))]
    if isinstance(findings, RadiographFindings) and isinstance(image, Radiograph) and findings.images:
        return _on_film(findings, image, members)
    return []


def _on_film(findings: RadiographFindings, image: Radiograph, members: Sequence[Finding]) -> list[Image.Image]:
    """The tooth that the findings are on, in the intraoral image that shows the first of them."""
    parts = {one: Mask.decoded(own) for one in members if (own := one.mask or getattr(one, "part", None))}
    ids = [own for one in members for own in (one.id, *one.sources)]
    carriers = [tooth for own in ids for tooth in findings.teeth if tooth.id == own]
    if not (around := [np.array(tooth.rectangle) for tooth in carriers] or [own.rectangle for own in parts.values()]):
        return []
    spacing = np.array(findings.spacing)
    reach = 0.6 * ((around[0][2:] - around[0][:2]) * spacing).max() / spacing
    area = np.r_[rectangle_middles(around[0]) - reach, rectangle_middles(around[0]) + reach]
    picture = outlined(image, [(findings.style(one.id), own, "") for one, own in parts.items()], area, (_PIXELS,) * 2)
    draw_bone_levels(picture, area, (one for one in members if isinstance(one, BoneLevel)))
    return [picture]


def _section(
    result: AnyResult, findings: ScanFindings, scan: Volume, fdi: int, center: Array, axes: Array, sides: Sequence[str]
) -> Image.Image:
    grid = Grid.around(center, (1, _PIXELS, _PIXELS), _SECTION_MM / _PIXELS, axes)
    image = grey_section(scan, grid)
    shown = [teeth.IDS[fdi], *(canal.id for canal in findings.canals), *(one.id for one in findings.at(fdi))]
    for own in (own for own in shown if own in result.segments and findings.style(own).concept.id != "pulp"):
        inside = result.segments[own].resample(grid).array[0] > 0.5
        image.paste(findings.style(own).rgb, None, Image.fromarray(dilated(dilated(inside)) & ~inside))
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(22)
    for finding, one in findings.lines.values():
        ends = grid.indices(one.line or [])
        # A line is drawn in a section that it lies in, or nearly so.
        if finding.fdi == fdi and np.abs(ends[:, 0]).max() * grid.spacing[0] < 3:
            draw.line(ends[:, :0:-1].ravel().tolist(), LINE_RGB, 3)
    for x, anchor, side in zip((6, _PIXELS - 6), ("lt", "rt"), sides, strict=True):
        draw.text((x, 6), side, "white", font, anchor, stroke_width=2, stroke_fill="black")
    return image
