"""What the tests of the modules' panels share. A file names the Slicer module that it tests in `MODULE`."""

from importlib import import_module

import pytest

from host.application import application


def _class_of(request, role):
    name = request.module.MODULE
    return getattr(import_module(name), f"{name}{role}")


@pytest.fixture(scope="module")
def widget(request):
    widget = application().show(_class_of(request, "Widget"))
    yield widget
    widget.cleanup()
    widget.panel.volume_choice.detach()


@pytest.fixture
def clean_scene():
    """The scene is emptied after the test, which fails if a panel has shown an error."""
    app = application()
    yield
    import_module("slicer").mrmlScene.Clear()
    errors, app.errors[:] = list(app.errors), []
    assert errors == []


@pytest.fixture
def logic(request, panel):
    return _class_of(request, "Logic")()
