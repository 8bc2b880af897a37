"""Scores of one uint8 RGB picture against its truth."""

import cv2
import numpy as np

METRICS = ("psnr", "ssim", "ssim_paper")
MAX_PSNR = 100.0  # for identical pictures, so that means stay finite

_WINDOW = 7
# The paper's figures come from SSIM on [0, 255] floats taken to span [-1, 1].
_SSIM_DATA_RANGES = {"ssim": 255, "ssim_paper": 2}


def image_scores(truth: np.ndarray, output: np.ndarray) -> dict[str, float]:
    return {"psnr": psnr(truth, output), **_structural_similarities(truth, output)}


def psnr(truth: np.ndarray, output: np.ndarray) -> float:
    mean_squared_error = cv2.norm(truth, output, cv2.NORM_L2SQR) / truth.size
    return float(10 * np.log10(255**2 / mean_squared_error)) if mean_squared_error else MAX_PSNR


def checkerboard_strength(image: np.ndarray) -> float:
    """RMS of the finest diagonal band of the orthonormal Haar transform, in levels."""
    x = image.astype(np.float64)
    diagonal = (x[::2, ::2] - x[::2, 1::2] - x[1::2, ::2] + x[1::2, 1::2]) / 2
    return float(np.sqrt(np.mean(diagonal**2)))


def _structural_similarities(truth: np.ndarray, output: np.ndarray) -> dict[str, float]:
    """scikit-image's SSIM at both data ranges, from one set of window sums.

    The sums are exact integers: at a data range of 2, float32 variances would be mostly error.
    """
    x, y = truth.astype(np.int32), output.astype(np.int32)
    n = _WINDOW**2
    sum_x, sum_y = _window_sums(x), _window_sums(y)
    product, squares = sum_x * sum_y, sum_x * sum_x + sum_y * sum_y
    covariance = n * _window_sums(x * y) - product
    variances = n * _window_sums(x * x + y * y) - squares
    product, squares, covariance, variances = (
        term.astype(np.float32) for term in (2 * product, squares, 2 * covariance, variances)
    )
    scores = {}
    for name, data_range in _SSIM_DATA_RANGES.items():
        c1, c2 = (0.01 * data_range) ** 2 * n * n, (0.03 * data_range) ** 2 * n * (n - 1)
        similarity = (product + c1) * (covariance + c2) / ((squares + c1) * (variances + c2))
        scores[name] = float(similarity.mean())
    return scores


def _window_sums(image: np.ndarray) -> np.ndarray:
    edge = _WINDOW // 2
    return cv2.boxFilter(image, -1, (_WINDOW, _WINDOW), normalize=False)[edge:-edge, edge:-edge]
