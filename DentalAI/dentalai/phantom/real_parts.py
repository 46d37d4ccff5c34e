"""Reading real anatomy for phantoms. What a folder holds tells what it gives."""

from collections.abc import Iterable
from pathlib import Path

from dentalai.errors import DentalAIError
from dentalai.phantom import label_maps
from dentalai.phantom.anatomy import Anatomy
from dentalai.phantom.meshes import add_meshes

_BY_FILE = {
    "tooth_*.ply": add_meshes,
    "teeth_fdi.nii.gz": label_maps.add_teeth,
    "ct.nii.gz": label_maps.add_midface,
    "labels.ctbl": label_maps.add_surroundings,
}


def load_anatomy(sources: Iterable[Path], share: float = 0.5) -> Anatomy:
    """Each source is one person's folder, or a pattern such as `mandibles/*.nii.gz` for label maps of mandibles."""
    anatomy = Anatomy(share=share)
    for source in sources:
        readers = [read for pattern, read in _BY_FILE.items() if any(source.glob(pattern))]
        mandibles = [path for path in sorted(source.parent.glob(source.name)) if path.is_file()]
        if not readers and not mandibles:
            raise DentalAIError(f"{source} is neither a mandible's label map nor a folder with {' or '.join(_BY_FILE)}")
        for read in readers[:1]:
            read(anatomy, source)
        for path in mandibles:
            label_maps.add_mandible(anatomy, path)
    return anatomy
