"""HTML pages that need nothing beside them, and in which all text stays text."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from dentalai import DISCLAIMER, __version__


def write_page(path: Path, template: str, **values: Any) -> None:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["inline"] = _inline
    environment.globals["zip"] = zip
    page = environment.get_template(template).render(disclaimer=DISCLAIMER, version=__version__, **values)
    path.write_text(page, encoding="utf-8", errors="xmlcharrefreplace")


def _inline(picture: Image.Image) -> str:
    picture.convert("RGB").save(content := io.BytesIO(), "JPEG", quality=88, subsampling=0)
    return f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
