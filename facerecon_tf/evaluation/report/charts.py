"""Learning curves, and quality against the strength of the obfuscation."""

from collections.abc import Callable

import numpy as np
from matplotlib.figure import Figure

from facerecon_tf.evaluation.report.sources import Record, Results
from facerecon_tf.evaluation.sheet import DPI
from facerecon_tf.experiments import COMPACT, PAPER_OBFUSCATIONS, all_experiments, published_scores

_METRICS = {"psnr": "PSNR, dB", "ssim_paper": "SSIM, as in the paper"}
_KINDS = {"blur": "σ, px", "pixelate": "block, px"}
_CURVES = (
    *(("train", term, f"training {term} loss") for term in ("pixel", "perceptual")),
    *(("validation", metric, f"validation {label}") for metric, label in _METRICS.items()),
)


def learning_curves(results: Results) -> Figure:
    """Each term of the loss has its own row, as one is hundreds of times the other."""
    figure = Figure((13, 11), DPI, layout="constrained")
    grid = figure.subplots(len(_CURVES), 3, sharex="col")
    for column, group in zip(grid.T, (*_KINDS, COMPACT), strict=True):
        names = [x.name for x in all_experiments() if x.name.startswith(group)]
        for axes, (split, key, label) in zip(column, _CURVES, strict=True):
            for colour, name in enumerate(names):
                curves = results.records.get(name, {}).get("curves", {}).get(split, {})
                if key in curves:
                    points = np.array([curves["step"], curves[key]], float)
                    known = points[:, np.isfinite(points[1])]
                    axes.plot(*known, linewidth=1.1, label=name, color=f"C{colour}")
            axes.set(ylabel=label, yscale="log" if split == "train" else "linear")
            axes.set_visible(bool(axes.lines))
        title = "compact; scored on pixelate:8" if group == COMPACT else group
        column[0].set_title(title, pad=56)  # points, for three rows of legend
        column[-1].set_xlabel("step")
        column[-1].locator_params("x", nbins=4)
        if column[0].lines:
            column[0].legend(
                loc="lower center",
                bbox_to_anchor=(0.5, 1),  # above the axes, which the curves fill
                ncols=2,
                handlelength=1,
                frameon=False,
                fontsize="small",
            )
    return _tidied(figure)


def quality_against_strength(results: Results) -> Figure:
    def perceptual(text: str) -> str:
        return f"{text.replace(':', '')}_perceptual"

    lines: list[tuple[str, str, Callable[[str], Record | None]]] = [
        (COMPACT, "C0o-", lambda text: results.scores(COMPACT, text)),
        ("linear", "C2o-", lambda text: results.scores("linear", text)),
        ("bicubic", "C1o-", lambda text: results.scores("bicubic", text)),
        ("the input", "k.:", results.input_scores),
        ("perceptual loss, here", "C3s-", lambda text: results.scores(perceptual(text), text)),
        ("perceptual loss, published", "C3x--", lambda text: published_scores(perceptual(text))),
    ]
    figure = Figure((10, 7), DPI, layout="constrained")
    grid = figure.subplots(2, 2, sharex="col", sharey="row")
    for column, (kind, unit) in zip(grid.T, _KINDS.items(), strict=True):
        sizes = {int(x.partition(":")[2]): x for x in PAPER_OBFUSCATIONS if x.startswith(kind)}
        for axes, metric in zip(column, _METRICS, strict=True):
            for label, style, scores_on in lines:
                values = [(scores_on(text) or {}).get(metric, np.nan) for text in sizes.values()]
                if np.isfinite(values).any():
                    axes.plot(list(sizes), values, style, label=label)
        column[0].set_title(kind)
        column[-1].set(xlabel=unit, xticks=list(sizes))
    for axes, label in zip(grid[:, 0], _METRICS.values(), strict=True):
        axes.set_ylabel(f"validation {label}")
    drawn = {line.get_label(): line for axes in grid[0] for line in axes.lines}
    grid[0, 1].legend(drawn.values(), drawn, frameon=False, fontsize="small")
    return _tidied(figure)


def _tidied(figure: Figure) -> Figure:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure
