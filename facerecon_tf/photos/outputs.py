"""Which file each input is written to. No input is overwritten, and no two share an output."""

import os
from collections import Counter
from pathlib import Path

from facerecon_tf.errors import FaceReconError, UsageError
from facerecon_tf.images import is_described_as, output_format, picture_files
from facerecon_tf.photos.editing import ESTIMATE_NOTICE


def plan_outputs(inputs: list[Path], destination: str) -> dict[Path, Path]:
    """One picture goes to a file, unless a folder is named; more go into a folder, as PNG."""
    for path in inputs:
        if not path.exists():
            raise FaceReconError(f"{path} does not exist")
    output = Path(destination)
    names_a_folder = not output.suffix or output.is_dir() or destination.endswith(("/", os.sep))
    if len(inputs) == 1 and not inputs[0].is_dir() and not names_a_folder:
        output_format(output)
        plan = {inputs[0]: output}
    else:
        plan = _into_folder(inputs, output)
    sources = set(map(_identity, plan))
    for target in plan.values():
        if target.exists() and _identity(target) in sources:
            raise UsageError(
                f"{target} is an input, and is never overwritten: choose another --output"
            )
    return plan


def _into_folder(inputs: list[Path], folder: Path) -> dict[Path, Path]:
    if folder.is_file():
        raise UsageError(f"--output {folder} is a file: name a folder for several pictures")
    names: dict[Path, Path] = {}
    for path in inputs:
        names |= _pictures_below(path, folder) if path.is_dir() else {path: Path(path.name)}
    # Some file systems ignore case.
    takers = Counter(str(name.with_suffix(".png")).casefold() for name in names.values())
    plan: dict[Path, Path] = {}
    taken: dict[str, Path] = {}
    for source, name in names.items():
        target = name.with_suffix(".png")
        if takers[str(target).casefold()] > 1 and name != target:
            target = Path(f"{name}.png")
        if (other := taken.setdefault(str(target).casefold(), source)) != source:
            raise UsageError(
                f"{other} and {source} would both be written to {folder / target}: "
                "give each its own --output"
            )
        plan[source] = folder / target
    return plan


def _pictures_below(folder: Path, output: Path) -> dict[Path, Path]:
    """Each picture's path relative to `folder`, but for the outputs of an earlier call."""
    paths, output = picture_files(folder), output.resolve()
    if folder.resolve() in output.parents:
        paths = [
            path
            for path in paths
            if not (output in path.resolve().parents and is_described_as(path, ESTIMATE_NOTICE))
        ]
    if not paths:
        raise FaceReconError(f"{folder} holds no pictures")
    return {path: path.relative_to(folder) for path in paths}


def _identity(path: Path) -> object:
    """The same for every name of one file, links included."""
    return ((stat := path.stat()).st_dev, stat.st_ino) if path.exists() else path
