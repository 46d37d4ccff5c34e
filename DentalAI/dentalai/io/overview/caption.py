"""The text below an overview picture."""

import textwrap
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from dentalai import DISCLAIMER


def captioned(picture: Image.Image, sentences: Sequence[str]) -> Image.Image:
    lines = [line for text in (*sentences, DISCLAIMER) for line in textwrap.wrap(text, picture.width // 8)]
    image, font = (
        Image.new("RGB", (picture.width, picture.height + 21 * len(lines) + 16), (30, 30, 30)),
        ImageFont.load_default(15),
    )
    image.paste(picture)
    for index, line in enumerate(lines):
        ImageDraw.Draw(image).text((10, picture.height + 8 + 21 * index), line, "white", font)
    return image
