"""Which file each input is written to. No input is overwritten, and no two share an output."""

import os
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from facerecon_tf.errors import FaceReconError, UsageError
from facerecon_tf.images import files_below, is_described_as, is_picture, output_format

ESTIMATE_NOTICE = "Estimate by facerecon-tf. Not a photograph, and not evidence of who someone is."


class Plan(NamedTuple):
    outputs: dict[Path, Path]  # by their inputs
    skipped: int = 0  # files in a folder that are not pictures


def comparison_path(output: Path) -> Path:
    return output.with_stem(f"{output.stem}_compare")


def plan_outputs(inputs: list[Path], destination: str, compare: bool = False) -> Plan:
    """One picture goes to a file, unless a folder is named; more go into a folder, as PNG."""
    for path in inputs:
        if not path.exists():
            raise FaceReconError(f"{path} does not exist")
    output = Path(destination)
    names_a_folder = not output.suffix or output.is_dir() or destination.endswith(("/", os.sep))
    if len(inputs) == 1 and not inputs[0].is_dir() and not names_a_folder:
        output_format(output)
        plan = Plan({inputs[0]: output})
    else:
        plan = _into_folder(inputs, output)
    sources = set(map(_identity, plan.outputs))
    taken: dict[str, Path] = {}
    for source, estimate in plan.outputs.items():
        for target in [estimate, comparison_path(estimate)][: 1 + compare]:
            if target.exists() and _identity(target) in sources:
                raise UsageError(
                    f"{target} is an input, and is never overwritten: choose another --output"
                )
            if (other := taken.setdefault(str(target).casefold(), source)) != source:
                raise UsageError(
                    f"{other} and {source} would both be written to {target}: "
                    "give each its own --output"
                )
    return plan


def _into_folder(inputs: list[Path], folder: Path) -> Plan:
    if folder.is_file():
        raise UsageError(f"--output {folder} is a file: name a folder for several pictures")
    names: dict[Path, Path] = {}
    skipped = 0
    for path in inputs:
        if not path.is_dir():
            names[path] = Path(path.name)
            continue
        files = _inputs_below(path, folder)
        if not (pictures := list(filter(is_picture, files))):
            raise FaceReconError(f"{path} holds no pictures")
        names |= {picture: picture.relative_to(path) for picture in pictures}
        skipped += len(files) - len(pictures)
    # Some file systems ignore case.
    takers = Counter(str(name.with_suffix(".png")).casefold() for name in names.values())
    plan: dict[Path, Path] = {}
    for source, name in names.items():
        target = name.with_suffix(".png")
        if takers[str(target).casefold()] > 1 and name != target:
            target = Path(f"{name}.png")
        plan[source] = folder / target
    return Plan(plan, skipped)


def _inputs_below(folder: Path, output: Path) -> list[Path]:
    """Every file but the outputs of an earlier call."""
    paths, output = files_below(folder), output.resolve()
    if folder.resolve() in output.parents:
        paths = [
            path
            for path in paths
            if not (output in path.resolve().parents and is_described_as(path, ESTIMATE_NOTICE))
        ]
    return paths


def _identity(path: Path) -> object:
    """The same for every name of one file, links included."""
    return ((stat := path.stat()).st_dev, stat.st_ino) if path.exists() else path
