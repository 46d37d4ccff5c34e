"""The text below an overview picture."""

import textwrap
from collections.abc import Sequence
from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

from dentalai import DISCLAIMER

_LINE_HEIGHT = 21


def captioned(picture: Image.Image, sentences: Sequence[str]) -> Image.Image:
    lines = [line for text in (*sentences, DISCLAIMER) for line in textwrap.wrap(text, picture.width // 8)]
    image = Image.new("RGB", (picture.width, picture.height + _LINE_HEIGHT * len(lines) + 16), (30, 30, 30))
    image.paste(picture)
    for index, line in enumerate(lines):
        image.paste("white", (10, picture.height + 8 + _LINE_HEIGHT * index), _lettering(line, picture.width))
    return image


@lru_cache(64)
def _lettering(line: str, width: int) -> Image.Image:
    """As a mask. Most lines are the same for every image of a batch, and drawing letters is slow."""
    mask = Image.new("L", (width, _LINE_HEIGHT))
    ImageDraw.Draw(mask).text((0, 0), line, 255, ImageFont.load_default(15))
    return mask
