"""Writing a trained network as a model folder."""

from dataclasses import replace
from pathlib import Path

import torch
from onnx import TensorProto, helper, numpy_helper
from safetensors.torch import save
from torch import nn

from dentalai.geometry import Array
from dentalai.models.card import GRAPH_FILE, WEIGHTS_FILE, Card, checksum
from dentalai.system.atomic import new_folder


def write_model(folder: Path, card: Card, network: nn.Module, example: Array) -> Card:
    """Store the weights for torch and the graph for the CPU runtime; return the card with their checksums."""
    network = network.eval().to(memory_format=torch.contiguous_format)
    files = {WEIGHTS_FILE: save({name: _stored(values).contiguous() for name, values in network.state_dict().items()})}
    if getattr(network, "has_graph", True):
        files[GRAPH_FILE] = _graph(network, torch.from_numpy(example))
    card = replace(card, checksums={name: checksum(content) for name, content in files.items()})
    with new_folder(folder) as draft:
        for name, content in files.items():
            (draft / name).write_bytes(content)
        card.write(draft)
    return card


def _stored(values: torch.Tensor) -> torch.Tensor:
    """Large kernels are kept in half precision, which halves the files. They are computed with in full."""
    large = values.dtype == torch.float32 and values.ndim > 1 and values.numel() > 2000
    return values.half() if large and values.abs().max() < 6e4 else values


def _graph(network: nn.Module, example: torch.Tensor) -> bytes:
    # A 3D network takes volumes of any size, and a 2D one takes one image of its own size.
    sizes = (dict.fromkeys((2, 3, 4), torch.export.Dim.DYNAMIC),) if example.ndim == 5 else None
    with torch.no_grad():
        network(example)  # a detector lays out its anchors on the first call
    program = torch.onnx.export(network, (example,), dynamic_shapes=sizes, dynamo=True, verbose=False)
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of the machine that trained it
    for kernel in model.graph.initializer:
        values = numpy_helper.to_array(kernel)
        if (stored := _stored(torch.tensor(values))).dtype == torch.float16:
            model.graph.node.insert(
                0, helper.make_node("Cast", [f"{kernel.name}.half"], [kernel.name], to=TensorProto.FLOAT)
            )
            kernel.CopyFrom(numpy_helper.from_array(stored.numpy(), f"{kernel.name}.half"))
    return bytes(model.SerializeToString())
