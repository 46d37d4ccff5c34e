"""Proportional division (Du et al., equations 1 to 3): each tooth's rectangle from its block's.

Rectangles are (x0, y0, x1, y1). Proportions give the same four edges as shares of the block's width and height.
"""

import numpy as np

from dentalai.geometry import Array, rectangle_iou


def divide(block: Array, proportions: Array) -> Array:
    return np.asarray(np.tile(block[..., :2], 2) + proportions * np.tile(block[..., 2:] - block[..., :2], 2))


def proportions_of(block: Array, tooth: Array) -> Array:
    """The inverse of `divide`."""
    return np.asarray((tooth - np.tile(block[..., :2], 2)) / np.tile(block[..., 2:] - block[..., :2], 2))


def fit_proportions(blocks: Array, tooth_rectangles: Array) -> Array:
    """The proportions with the highest mean IoU over examples of one tooth and its block."""
    from scipy.optimize import minimize

    examples = proportions_of(blocks, tooth_rectangles)  # IoU is unchanged by scaling each axis

    def cost(proportions: Array) -> float:
        return -float(rectangle_iou(proportions[None], examples).mean())

    return np.asarray(minimize(cost, np.median(examples, axis=0), method="Nelder-Mead").x)
