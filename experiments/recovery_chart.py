"""The chart for people who redact: how many faces come back, by the strength of the redaction."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from facerecon_tf.filters import BLURS
from facerecon_tf.photos.audit.calibration import AT_RISK_FROM

_FAMILIES = {
    "pixelate": ("mosaic", "tab:blue"),
    "blur": ("Gaussian", "tab:green"),
    "box": ("box", "tab:red"),
}


def draw_recovery_chart(calibration: dict[str, Any]) -> Figure:
    figure = Figure((9.6, 3.8), 100, layout="constrained")
    mosaics, blurs = figure.subplots(1, 2, sharey=True)
    for family, (name, colour) in _FAMILIES.items():
        rows = [row for row in calibration["redactions"] if row["family"] == family]
        axes, places = blurs, [100 * row["strength"] for row in rows]
        if family == "pixelate":
            axes, places = mosaics, [BLURS["box"].spread_per_size / x["strength"] for x in rows]
        for key, style, label in (
            ("exposed", "o-", "reconstructed"),
            ("recognisable", ".:", "as it is"),
        ):
            axes.plot(places, [x[key] for x in rows], style, color=colour, label=f"{name}, {label}")
    _label(mosaics, "blocks across the face")
    _label(blurs, "the blur's standard deviation, % of the face's width")
    mosaics.invert_xaxis()
    mosaics.set_ylabel(f"of {calibration['faces']} faces, matched to their original")
    mosaics.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def _label(axes: Axes, strength: str) -> None:
    axes.axhline(AT_RISK_FROM, color="grey", linewidth=0.8, label="at risk above this")
    axes.set(xlabel=f"{strength}\n(stronger to the right)", ylim=(-0.02, 1.02))
    axes.legend(frameon=False, fontsize="small")
    axes.spines[["top", "right"]].set_visible(False)
