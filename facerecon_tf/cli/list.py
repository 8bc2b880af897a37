"""Show the experiments, and which have weights."""

import json

from absl import flags

from facerecon_tf import locations
from facerecon_tf.cli import shared_flags
from facerecon_tf.cli.tables import print_table
from facerecon_tf.experiments import all_experiments

USAGE = "[--json]"


def define_flags(values: flags.FlagValues) -> None:
    shared_flags.define(values, "json")


def run(values: flags.FlagValues) -> None:
    experiments = [
        {
            "name": experiment.name,
            "obfuscation": experiment.obfuscation,
            "loss": experiment.loss,
            "rho": experiment.rho if experiment.loss == "combined" else None,
            "has_weights": locations.trained_weights(experiment.name) is not None,
        }
        for experiment in all_experiments()
    ]
    if values.json:
        print(json.dumps({"experiments": experiments}, indent=2))
        return
    rows = [[_cell(value) for value in experiment.values()] for experiment in experiments]
    print_table([["name", "obfuscation", "loss", "rho", "weights"], *rows])


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)
