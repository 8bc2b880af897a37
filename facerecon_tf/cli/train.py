"""Train an experiment, or resume it."""

import json
import sys
from collections.abc import Callable

from absl import flags

from facerecon_tf import locations
from facerecon_tf.cli import shared_flags
from facerecon_tf.cli.tables import print_recognition, print_scores
from facerecon_tf.experiments import (
    LOSSES,
    OPTIMIZERS,
    PRECISIONS,
    VGG_LAYERS,
    find_experiment,
    published_scores,
)
from facerecon_tf.hardware import prefer_onednn, start_tensorflow

USAGE = "--experiment NAME [flags]"

_NUMBERS: dict[str, tuple[Callable, str]] = {
    "steps": (flags.DEFINE_integer, "steps to train for (the paper: 15000)"),
    "seed": (flags.DEFINE_integer, "of the initial weights and the data order (the table: 0)"),
    "rho": (flags.DEFINE_float, "weight of the pixel term in the combined loss"),
    "learning_rate": (flags.DEFINE_float, "the optimiser's rate (the paper: 0.001)"),
    "batch_size": (flags.DEFINE_integer, "faces per step (the paper: 8)"),
    "residual_blocks": (flags.DEFINE_integer, "in the middle (the paper: 3); compact's per level"),
    "width": (flags.DEFINE_integer, "compact only: channels at the first level"),
    "paper_share": (flags.DEFINE_float, "compact only: faces framed and obfuscated as the paper's"),
    "weight_decay": (flags.DEFINE_float, "compact only: of the kernels, under muon"),
    "averaged_steps": (flags.DEFINE_integer, "compact only: span of the weights' moving average"),
    "stage_steps": (flags.DEFINE_integer, "compact only: steps in each stage"),
    "decay_steps": (flags.DEFINE_integer, "compact only: where the falling rate would reach zero"),
}
_CHOICES = {
    "loss": (LOSSES, "what training minimises"),
    "optimizer": (OPTIMIZERS, "compact only"),
    "vgg_layer": (VGG_LAYERS, "where VGG16 is cut (the paper: block2_conv2)"),
    "precision": (PRECISIONS, "auto is bfloat16 where the processor has it"),
}
_TEXTS = {
    "experiment": "a name from `facerecon list`; the flags below override its settings",
    "workdir": "the run's folder (default: under runs/, named after the settings)",
    "vgg_weights": "Keras's VGG16 .h5 file (default: download it)",
    "start_from": "the weights that a stage ended with, for a --workdir that is new",
    "fine_tune": "a trained model, by name or path, whose weights replace the initial ones",
}


def define_flags(values: flags.FlagValues) -> None:
    for name, text in _TEXTS.items():
        flags.DEFINE_string(name, None, text, flag_values=values)
    shared_flags.define(values, "data_dir", "obfuscation")
    for name, (define, text) in _NUMBERS.items():
        define(name, None, text, flag_values=values)
    for name, (choices, text) in _CHOICES.items():
        flags.DEFINE_enum(name, None, choices, text, flag_values=values)
    flags.DEFINE_integer("last_stage", None, "stop after this stage", 1, flag_values=values)
    flags.DEFINE_bool(
        "overwrite", False, "let a full run replace the shipped record and weights",
        flag_values=values,
    )  # fmt: skip
    shared_flags.define(values, "json")


def run(values: flags.FlagValues) -> None:
    shared_flags.require(values, "experiment")
    overrides = {name: values[name].value for name in ("obfuscation", *_NUMBERS, *_CHOICES)}
    experiment = find_experiment(values.experiment).with_overrides(**overrides)

    prefer_onednn()
    start_tensorflow()
    from facerecon_tf.evaluation.results import publish
    from facerecon_tf.training.run import run_experiment

    outcome = run_experiment(
        experiment, values.workdir, values.data_dir, values.vgg_weights,
        values.last_stage, values.start_from, values.fine_tune,
    )  # fmt: skip
    if outcome is None:
        print("This worker is done. The chief has the results.", file=sys.stderr)
        return
    folder = outcome.folder

    if values.json:
        print(json.dumps({"run": str(folder), "validation": outcome.validation}, indent=2))
    elif outcome.record:
        print_scores(outcome.validation, published_scores(experiment.name))
        print_recognition(outcome.record["recognition"])
    else:
        print_scores(outcome.validation)

    notes = [f"Use these weights with --model {folder}"]
    if outcome.record and (copies := publish(experiment.name, folder, values.overwrite)):
        notes += [f"Wrote {path}" for path in copies]
    elif outcome.record:
        notes.append(f"The record is {folder / locations.RECORD}. The shipped results are kept.")
        if locations.IN_CHECKOUT:
            notes.append("To replace them, run again with --overwrite.")
    print(*notes, sep="\n", file=sys.stderr)
