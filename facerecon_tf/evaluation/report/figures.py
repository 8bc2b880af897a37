"""The paper's five figures, in its layout."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from facerecon_tf.evaluation.report.examples import Example
from facerecon_tf.evaluation.report.sources import Results
from facerecon_tf.evaluation.report.tables import NOT_RUN, SPLITS, pair
from facerecon_tf.evaluation.sheet import Sheet
from facerecon_tf.experiments import find_experiment
from facerecon_tf.images import FACE_SIZE
from facerecon_tf.metrics import image_scores
from facerecon_tf.obfuscation import Obfuscation

TRUTH = "ground truth"
# A column is the truth, an obfuscation's input, or an experiment's output.
_BANDS = {
    3: ["blur:4 blur4_pixel blur4_perceptual pixelate:8 pixelate8_pixel pixelate8_perceptual"],
    4: [
        "blur:4 blur4_combined blur4_combined_half "
        "pixelate:8 pixelate8_combined pixelate8_combined_half"
    ],
    5: [
        "blur:4 blur4_perceptual blur:6 blur6_perceptual blur:8 blur8_perceptual",
        "pixelate:8 pixelate8_perceptual pixelate:12 pixelate12_perceptual "
        "pixelate:16 pixelate16_perceptual",
    ],
}
_PLAIN = {1: ["pixelate:8"], 2: ["pixelate:8", "blur:4"]}

# Whole multiples, or the checkerboard would turn into moiré.
_ZOOM, _EYE_ZOOM = 2, 4
_EYE = np.s_[28:62, 6:62]
_SIDE, _EYE_HEIGHT = _ZOOM * FACE_SIZE, _EYE_ZOOM * (_EYE[0].stop - _EYE[0].start)
_GAP, _LINE, _MARGIN = 6, 22, 120
_ROW = _SIDE + _GAP + _EYE_HEIGHT + 2 * _LINE + 2 * _GAP


class _Panel(NamedTuple):
    picture: np.ndarray | None
    own_scores: str = ""
    mean_scores: str = ""


def paper_figures(results: Results, examples: list[Example]) -> dict[str, Figure]:
    figures = {n: _plain(results, examples[n - 1], [TRUTH, *x]) for n, x in _PLAIN.items()}
    for number, bands in _BANDS.items():
        figures[number] = _scored(results, examples, [[TRUTH, *x.split()] for x in bands])
    return {f"figure{number}": figure for number, figure in figures.items()}


def _plain(results: Results, example: Example, columns: list[str]) -> Figure:
    sheet = Sheet(_GAP + len(columns) * (_SIDE + _GAP), _SIDE + _LINE + 2 * _GAP)
    for i, column in enumerate(columns):
        x, picture = _GAP + i * (_SIDE + _GAP), _panel(results, example, column).picture
        assert picture is not None
        sheet.picture(_zoomed(picture, _ZOOM), x, _GAP)
        sheet.text(f"({'abc'[i]}) {column}", x + _SIDE / 2, _SIDE + _LINE)
    return sheet.figure


def _scored(results: Results, examples: list[Example], bands: list[list[str]]) -> Figure:
    lefts = [_MARGIN + i * (_SIDE + _GAP) for i in range(len(bands[0]) + 1)]
    band_height = _LINE + _GAP + len(examples) * _ROW
    sheet = Sheet(lefts[-1], len(bands) * band_height + _LINE)
    for band, columns in enumerate(bands):
        for x, column in zip(lefts, columns, strict=False):
            title = f"input, {column}" if ":" in column else column
            sheet.text(title, x + _SIDE / 2, band * band_height + _LINE * 0.7, weight="bold")
        for row, example in enumerate(examples):
            top = band * band_height + _LINE + _GAP + row * _ROW
            sheet.text(example.label, _MARGIN / 2, top + _SIDE / 2)
            _captions(sheet, _MARGIN / 2, top, "this image", f"{SPLITS[example.split]} set")
            for x, column in zip(lefts, columns, strict=False):
                _draw(sheet, _panel(results, example, column), x, top)
    note = "PSNR / SSIM, as the paper computes them. Each output is an estimate."
    sheet.text(note, lefts[-1] / 2, len(bands) * band_height + _GAP, color="dimgrey")
    return sheet.figure


def _panel(results: Results, example: Example, column: str) -> _Panel:
    if column == TRUTH:
        return _Panel(example.truth)
    picture: np.ndarray | None
    if ":" in column:
        picture = Obfuscation.parse(column).apply(example.truth)
        means = results.input_scores(column, example.split)
    else:
        experiment = find_experiment(column)
        picture = example.output(experiment)
        means = results.scores(column, experiment.obfuscation, example.split)
    own = None if picture is None else image_scores(example.truth, picture)
    return _Panel(picture, pair(own), pair(means))


def _draw(sheet: Sheet, panel: _Panel, x: int, top: int) -> None:
    if panel.picture is None:
        sheet.picture(np.full((_SIDE + _GAP + _EYE_HEIGHT, _SIDE, 3), 235, np.uint8), x, top)
        sheet.text("no weights" if panel.mean_scores else NOT_RUN, x + _SIDE / 2, top + _SIDE / 2)
    else:
        sheet.picture(_zoomed(panel.picture, _ZOOM), x, top)
        sheet.picture(_zoomed(panel.picture[_EYE], _EYE_ZOOM), x, top + _SIDE + _GAP)
    _captions(sheet, x + _SIDE / 2, top, panel.own_scores, panel.mean_scores)


def _captions(sheet: Sheet, x: float, top: int, *lines: str) -> None:
    for i, line in enumerate(lines):
        sheet.text(line, x, top + _SIDE + _GAP + _EYE_HEIGHT + (i + 0.7) * _LINE)


def _zoomed(picture: np.ndarray, times: int) -> np.ndarray:
    return picture.repeat(times, axis=0).repeat(times, axis=1)
