"""Imports of libraries that would otherwise report to their makers."""

import os
import sys
import tempfile
from functools import cache
from importlib import import_module
from typing import Any

from PIL import Image


def import_openvino() -> Any:
    # With its telemetry package unimportable, OpenVINO uses a stub that sends nothing.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    return import_module("openvino")


def import_ultralytics(submodule: str) -> Any:
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
    os.environ["YOLO_CONFIG_DIR"] = _private_folder().name
    open_image = Image.open
    module = import_module(f"ultralytics.{submodule}")
    Image.open = open_image  # it puts in one that tries to install a decoder whenever a file is no picture
    return module


@cache
def _private_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="dentalai-")
