"""Lets the estimators run on NumPy arrays, as they usually do, or on tensors, for export."""

from collections.abc import Callable
from typing import Any

import numpy as np

type Array = Any  # a NumPy array, or a tensor of known shape
State = tuple[Array, ...]


def functions_for(array: Array) -> Any:
    """NumPy, or the same functions for tensors."""
    if isinstance(array, np.ndarray):
        return np
    from facerecon_tf.tensors import TensorFunctions

    return TensorFunctions()


def plane_dots(a: Array, b: Array) -> Array:
    """Over the last two axes. LiteRT's converter fails on this `einsum`."""
    xp = functions_for(a)
    return np.einsum("...yx,...yx->...", a, b) if xp is np else xp.sum(a * b, axis=(-2, -1))


def repeat_while(
    condition: Callable[..., Any], step: Callable[..., State], state: State, rounds: int
) -> State:
    """Replaces `state` by `step(*state)` while `condition(*state)`, `rounds` times at most."""
    if (xp := functions_for(state[0])) is not np:
        return xp.while_loop(condition, step, state, rounds)
    for _ in range(rounds):
        if not condition(*state):
            break
        state = step(*state)
    return state
