"""Results as aligned text."""

from typing import Any

_DIGITS = {"psnr": 2, "ssim": 3, "ssim_paper": 3}


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def print_scores(scores: dict[str, Any], published: dict[str, float] | None = None) -> None:
    """Means with their standard errors, for everyone and for people unseen in training."""
    rows = [["", "faces", *_DIGITS]]
    for suffix, group in ("", scores), (", unseen people", scores["unseen"]):
        if group:
            rows.append([f"input{suffix}", str(group["count"]), *_cells(group["input"])])
            rows.append([f"output{suffix}", str(group["count"]), *_cells(group)])
    if published:
        rows.append(["the paper's output", "", *_cells(published)])
    print_table(rows)


def print_recognition(scores: dict[str, Any]) -> None:
    print(
        f"recognised: {scores['match_rate']:.1%} of {scores['count']} outputs and "
        f"{scores['input']['match_rate']:.1%} of inputs, "
        f"at {scores['false_match_rate']:.0%} false matches"
    )


def _cells(means: dict[str, Any]) -> list[str]:
    cells = []
    for metric, digits in _DIGITS.items():
        figures = means.get(metric), means.get("standard_error", {}).get(metric)
        cells.append(" +/- ".join(f"{x:.{digits}f}" for x in figures if x is not None))
    return cells
