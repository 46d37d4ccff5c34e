"""The margins of a panoramic view, which hold the numbers, so that they can be written again after an edit."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from dentalai.findings import ScanFindings
from dentalai.geometry import Array

#: The height of each margin, in pixels of the view.
MARGIN = 16


def with_margins(pixels: Array) -> Array:
    return np.pad(pixels, ((MARGIN, MARGIN), (0, 0)))


def write_numbers(image: Image.Image, findings: ScanFindings, zoom: int = 1) -> None:
    """Replace what the margins hold: the upper teeth's numbers above, the lower teeth's below, and the sides."""
    draw, margin = ImageDraw.Draw(image), MARGIN * zoom
    font = ImageFont.load_default((10 if findings.notation == "FDI" else 7.5) * zoom)
    for jaw, top in (("upper", 0), ("lower", image.height - margin)):
        draw.rectangle((0, top, image.width, top + margin - 1), "black")
        labels = [(6 * zoom, "R"), (image.width - 6 * zoom, "L")]
        own = sorted(
            (t for t in findings.teeth if t.jaw == jaw and t.id in findings.panorama_columns),
            key=lambda t: findings.panorama_columns[t.id],
        )
        columns = np.array([findings.panorama_columns[tooth.id] for tooth in own], float)
        for _ in range(20):  # push apart the numbers of teeth that lie over each other
            crowding = (15 - np.diff(columns)).clip(0) / 2
            columns[1:] += crowding
            columns[:-1] -= crowding
        labels += [
            (c * zoom, f"{findings.label(t.fdi)}{'?' if t.review or not t.fdi else ''}")
            for t, c in zip(own, columns, strict=True)
        ]
        for x, text in labels:
            draw.text((x, top + margin / 2), text, "white", font, "mm")
