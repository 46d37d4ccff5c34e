"""Simulated images as volume nodes, for Slicer's Sample Data and the self-tests. Nothing is downloaded."""

from dentalai.phantom.intraorals import demo_periapical
from dentalai.phantom.panoramics import demo_panoramic
from dentalai.phantom.scans import demo_phantom
from dentalai.radiograph import Radiograph
from dentalai.scene import nodes, views
from dentalai.scene.nodes import Node
from dentalai.scene.radiograph.volumes import add_radiograph
from dentalai.volume import Volume


def add_sample(kind: str) -> Node:
    """`CBCT`, `panoramic` or `periapical`."""
    if kind == "CBCT":
        return add_simulated(demo_phantom().scan, kind)
    return add_simulated((demo_panoramic() if kind == "panoramic" else demo_periapical()).radiograph, kind)


def add_simulated(image: Volume | Radiograph, kind: str) -> Node:
    if isinstance(image, Volume):
        views.show_volume(volume := nodes.add_volume(image.array, image.grid, f"Simulated {kind}"))
    else:
        volume = add_radiograph(image.pixels[None], image.grid, f"Simulated {kind}", calibrated=True)
        views.show_radiograph(volume, image.grid)
    return volume
