"""Progress bars, on standard error."""

import sys

from tqdm import tqdm


def progress(task: str, total: int, unit: str = "face", done: int = 0) -> tqdm:
    """A bar that stays hidden for quick jobs and writes rarely into a log file."""
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        desc=task, total=total, unit=unit, initial=done, delay=1, mininterval=interval,
        maxinterval=60, smoothing=0.02, dynamic_ncols=True,
    )  # fmt: skip
