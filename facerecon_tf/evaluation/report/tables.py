"""The report's tables, in Markdown."""

import itertools
from collections.abc import Iterable

from facerecon_tf.evaluation.report.sources import Record, Results
from facerecon_tf.experiments import (
    COMPACT,
    PAPER_OBFUSCATIONS,
    all_experiments,
    paper_experiments,
    published_scores,
    ships_weights,
)
from facerecon_tf.networks.names import BASELINES

NOT_RUN = "not run"
SPLITS = {"train": "training", "validation": "validation", "test": "test"}
_OTHER_MODELS = (*BASELINES, COMPACT)


def markdown(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    header = list(header)
    lines = ["|" + "".join(f" {x} |" if x else " |" for x in row) for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def pair(scores: Record | None, sign: str = "") -> str:
    """As the paper writes its scores."""
    return f"{scores['psnr']:{sign}.2f} / {scores['ssim_paper']:{sign}.3f}" if scores else ""


def reproduction(results: Results) -> str:
    rows = []
    for run in paper_experiments():
        ours, theirs = results.scores(run.name, run.obfuscation), published_scores(run.name)
        gap = {x: ours[x] - theirs[x] for x in theirs} if ours and theirs else None
        rows.append([
            f"`{run.name}`", pair(results.input_scores(run.obfuscation)), pair(theirs),
            pair(ours) or NOT_RUN, pair(gap, "+"),
            *(pair(results.scores(name, run.obfuscation)) for name in _OTHER_MODELS),
        ])  # fmt: skip
    header = "validation", "input", "published", "reproduced", "difference"
    return markdown([*header, *(f"`{name}`" for name in _OTHER_MODELS)], rows)


def headline(results: Results) -> str:
    rows = [
        [
            f"`{name}`",
            pair(published_scores(name)),
            f"**{pair(record['validation'])}**",
            f"{record['recognition']['input']['match_rate']:.1%}",
            f"**{record['recognition']['match_rate']:.1%}**",
        ]
        for name, record in _paper_records(results).items()
        if ships_weights(name)
    ]
    header = "validation", "the paper, PSNR / SSIM", "here"
    return markdown([*header, "recognised, obfuscated", "recognised, reconstructed"], rows)


def splits(results: Results) -> str:
    rows = [
        [
            f"`{name}`",
            pair(published_scores(name, "train")),
            *(pair(record[split]) for split in SPLITS),
            *(pair(record[split]["unseen"]) for split in ("validation", "test")),
            f"{record['validation']['ssim']:.3f}",
        ]
        for name, record in _paper_records(results).items()
    ]
    unseen = "validation, unseen people", "test, unseen people"
    header = "", "training, published", *SPLITS.values(), *unseen, "`ssim`, validation"
    return markdown(header, rows)


def recognition(results: Results) -> str:
    def row(label: str, matches: Record, *losses: str) -> list[str]:
        return [label, *(f"{x['match_rate']:.1%}" for x in (matches, matches["strict"])), *losses]

    def artefacts(record: Record, of: str) -> tuple[str, str]:
        return f"{record['perceptual_loss'][of]:,.0f}", f"{record['checkerboard'][of]:.2f}"

    records = {name: x for name, x in results.records.items() if "recognition" in x}
    first = next(iter(records.values()))
    rows = [
        ["the originals", "", "", "0", f"{first['checkerboard']['truth']:.2f}"],
        row("control: an average face", first["recognition"]["control"], "", ""),
    ]
    for text in PAPER_OBFUSCATIONS:
        names = [x.name for x in all_experiments() if x.scored_on == text and x.name in records]
        for record in map(records.__getitem__, names[:1]):
            matches = record["recognition"]["input"]
            rows.append(row(f"`{text}` input", matches, *artefacts(record, "input")))
        for name in names:
            matches = records[name]["recognition"]
            rows.append(row(f"`{name}`", matches, *artefacts(records[name], "output")))
    header = "", "matched at 1% false matches", "at 0.1%", "perceptual loss", "checkerboard"
    return markdown(header, rows)


def machines(results: Results) -> str:
    runs: dict[tuple[str, str], list[str]] = {}
    for name, record in results.records.items():
        if name in BASELINES:
            continue
        stretches = [next(x) for _, x in itertools.groupby(record["stages"], _machine)]
        ends = [*(stage["first_step"] - 1 for stage in stretches[1:]), record["steps"]]
        for stage, end in zip(stretches, ends, strict=True):
            steps = f" (steps {stage['first_step']:,} to {end:,})" if len(stretches) > 1 else ""
            runs.setdefault(_machine(stage), []).append(f"`{name}`{steps}")
    rows = [[*machine, ", ".join(names)] for machine, names in runs.items()]
    return markdown(["trained on", "in", "runs"], rows)


def _machine(stage: Record) -> tuple[str, str]:
    replicas = stage.get("replicas", 1)
    hardware = stage["hardware"] + f"; {replicas} replicas" * (replicas > 1)
    return hardware, stage["precision"].removeprefix("mixed_")


def compact_headline(results: Results) -> str:
    rows = [_by_obfuscation(results, f"`{x}`, PSNR", x, "psnr") for x in ("linear", COMPACT)]
    return markdown([_compact_title(results), *(f"`{x}`" for x in PAPER_OBFUSCATIONS)], rows)


def compact(results: Results) -> str:
    rows = []
    for split in "validation", "test":
        if not results.scores(COMPACT, PAPER_OBFUSCATIONS[0], split):
            continue
        for metric in "psnr", "ssim", "ssim_paper":
            for name, unseen in ("linear", False), (COMPACT, False), (COMPACT, True):
                label = f"{split}, `{metric}`: `{name}`" + ", unseen people" * unseen
                rows.append(_by_obfuscation(results, label, name, metric, split, unseen))
    return markdown([_compact_title(results, ""), *(f"`{x}`" for x in PAPER_OBFUSCATIONS)], rows)


def _compact_title(results: Results, split: str = "validation") -> str:
    record = results.records[COMPACT]
    steps, planned = record["steps"], record["settings"]["steps"]
    stage = f"`compact` after {steps:,} of {planned:,} steps" if steps < planned else ""
    return "; ".join(filter(None, [split, stage]))


def _by_obfuscation(
    results: Results,
    label: str,
    name: str,
    metric: str,
    split: str = "validation",
    unseen: bool = False,
) -> list[str]:
    each = filter(None, (results.scores(name, text, split) for text in PAPER_OBFUSCATIONS))
    digits = 2 if metric == "psnr" else 3
    return [label, *(f"{(x['unseen'] if unseen else x)[metric]:.{digits}f}" for x in each)]


def _paper_records(results: Results) -> dict[str, Record]:
    names = (experiment.name for experiment in paper_experiments())
    return {name: results.records[name] for name in names if name in results.records}
