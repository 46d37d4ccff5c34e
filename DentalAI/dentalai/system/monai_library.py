"""What is used of MONAI.

MONAI 1.6 decorates two classes of a network that is not used here with `torch.jit.interface`, which torch 2.16 no
longer has. It cannot be imported at all without a stand-in for that.
"""

import torch

vars(torch.jit).setdefault("interface", lambda decorated: decorated)

from monai.metrics.confusion_matrix import compute_confusion_matrix_metric  # noqa: E402
from monai.metrics.hausdorff_distance import compute_hausdorff_distance  # noqa: E402
from monai.metrics.rocauc import compute_roc_auc  # noqa: E402
from monai.metrics.surface_dice import compute_surface_dice  # noqa: E402
from monai.networks.nets.basic_unet import BasicUNet  # noqa: E402
from monai.networks.nets.dynunet import DynUNet  # noqa: E402

__all__ = [
    "BasicUNet",
    "DynUNet",
    "compute_confusion_matrix_metric",
    "compute_hausdorff_distance",
    "compute_roc_auc",
    "compute_surface_dice",
]
