"""Whether each claim of the paper holds in the records, by rules that do not depend on them."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from facerecon_tf.evaluation.report.sources import Record, Results
from facerecon_tf.evaluation.report.tables import NOT_RUN, markdown
from facerecon_tf.evaluation.scores import standard_error
from facerecon_tf.experiments import paper_experiments

_PAIRS = ("blur4", "pixelate8")
_CLEAR_FROM = 2  # standard errors
_KEPT_WITHIN = {"psnr": 0.5, "ssim_paper": 0.02}
_CLOSE_WITHIN = 1.0  # dB: the paper's own largest gap between training and validation

Finding = tuple[str, str]  # the figures, and the verdict
Test = Callable[..., Finding]  # takes the records of the experiments that it is listed with


def claims(results: Results) -> str:
    rows, previous = [], None
    for claim, test, names in _tests():
        figures, verdict = "", NOT_RUN
        if all(name in results.records for name in names):
            figures, verdict = test(*(results.records[name] for name in names))
        elif test is _close:
            continue
        runs = " against ".join(f"`{name}`" for name in names)
        rows.append(["" if claim == previous else claim, runs, figures, verdict])
        previous = claim
    return markdown(["the paper's claim", "runs", "figures", "held?"], rows)


def _tests() -> Iterator[tuple[str, Test, list[str]]]:
    comparisons: list[tuple[str, Test, str, str]] = [
        ("Pixel loss wins on PSNR and SSIM", _scores_higher, "pixel", "perceptual"),
        ("Perceptual loss gives more recognisable faces", _closer, "perceptual", "pixel"),
        ("The combined loss keeps pixel loss's scores", _scores_kept, "combined", "pixel"),
        ("It loses most of the checkerboard", _mostly_lost, "combined", "perceptual"),
        ("More checkerboard is left at ρ = 0.5", _more_checkered, "combined_half", "combined"),
    ]
    for claim, test, *losses in comparisons:
        yield from ((claim, test, [f"{kind}_{loss}" for loss in losses]) for kind in _PAIRS)
    for loss in "pixel", "perceptual", "combined":
        names = [f"{kind}_{loss}" for kind in _PAIRS]
        yield "Blur is easier to undo than pixelation", _scores_higher, names
    for experiment in paper_experiments():
        yield "Training and validation scores are close", _close, [experiment.name]
    for name in "pixelate16_perceptual", "blur8_perceptual":
        yield "Faces come back from the strongest obfuscations", _comes_back, [name]


def _scores_higher(a: Record, b: Record) -> Finding:
    a, b = a["validation"], b["validation"]
    verdicts = {
        _above_zero(a[x] - b[x], math.hypot(a["standard_error"][x], b["standard_error"][x]))
        for x in _KEPT_WITHIN
    }
    return _score_gaps(a, b), verdicts.pop() if len(verdicts) == 1 else "in part"


def _scores_kept(a: Record, b: Record) -> Finding:
    a, b = a["validation"], b["validation"]
    kept = sum(a[metric] >= b[metric] - slack for metric, slack in _KEPT_WITHIN.items())
    return _score_gaps(a, b), ("no", "in part", "yes")[kept]


def _closer(a: Record, b: Record) -> Finding:
    """By how far each face is inside its run's threshold, as match rates can both be 100%."""
    margins = [
        x["recognition"]["threshold"] - np.array(x["recognition"]["distances"]) for x in (a, b)
    ]
    rates = " and ".join(f"{x['recognition']['strict']['match_rate']:.1%}" for x in (a, b))
    means = " and ".join(f"{margin.mean():.3f}" for margin in margins)
    return f"{rates} matched at 0.1%; margins {means}", _paired(*margins)


def _mostly_lost(a: Record, b: Record) -> Finding:
    left, before = (x["checkerboard"]["output"] - x["checkerboard"]["truth"] for x in (a, b))
    return f"{left:.2f} and {before:.2f} over the originals'", _yes_if(left < before / 2)


def _more_checkered(a: Record, b: Record) -> Finding:
    strengths = [np.array(x["per_face"]["checkerboard"]) for x in (a, b)]
    return " and ".join(f"{x.mean():.2f}" for x in strengths), _paired(*strengths)


def _close(record: Record) -> Finding:
    validation = record["validation"]
    gaps = [record["train"]["psnr"] - x["psnr"] for x in (validation, validation["unseen"])]
    figures = f"{gaps[0]:.2f} dB apart; {gaps[1]:.2f} for unseen people"
    return figures, _yes_if(max(map(abs, gaps)) <= _CLOSE_WITHIN)


def _comes_back(record: Record) -> Finding:
    after, before = record["recognition"], record["recognition"]["input"]
    error = math.hypot(after["standard_error"], before["standard_error"])
    figures = f"{after['match_rate']:.1%} matched, from {before['match_rate']:.1%}"
    return figures, _above_zero(after["match_rate"] - before["match_rate"], error)


def _score_gaps(a: Record, b: Record) -> str:
    return f"{a['psnr'] - b['psnr']:+.2f} dB, {a['ssim_paper'] - b['ssim_paper']:+.3f}"


def _paired(a: np.ndarray, b: np.ndarray) -> str:
    return _above_zero(float(np.mean(a - b)), standard_error(a - b) or 0)


def _above_zero(gap: float, error: float) -> str:
    return _yes_if(gap > 0) if abs(gap) > _CLEAR_FROM * error else "no clear difference"


def _yes_if(holds: bool) -> str:
    return "yes" if holds else "no"
