"""Spreading work on pictures over the processor's cores."""

import functools
import math
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager

import numpy as np
from threadpoolctl import ThreadpoolController

_CHUNK_VALUES = 16 * 112 * 112 * 3
_MAX_THREADS = 8


def map_chunks(work: Callable[[np.ndarray], np.ndarray], images: np.ndarray) -> np.ndarray:
    """`work(images)`, done a few at a time. It must keep their shape and type."""
    count = max(1, _CHUNK_VALUES // math.prod(images.shape[1:]))
    results = np.empty(images.shape, images.dtype)

    def fill(start: int) -> None:
        results[start : start + count] = work(np.asarray(images[start : start + count]))

    with single_threaded_blas(), worker_pool() as pool:
        list(pool.map(fill, range(0, len(images), count)))
    return results


def worker_pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(os.process_cpu_count() or 1, _MAX_THREADS))


def single_threaded_blas() -> AbstractContextManager:
    """BLAS's threads spin after each small product, on the cores that other work needs."""
    return _controller().limit(limits=1, user_api="blas")


@functools.cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()
