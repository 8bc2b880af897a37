"""The records that a report is made from, and the weights that belong to them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facerecon_tf import locations
from facerecon_tf.errors import FaceReconError
from facerecon_tf.evaluation.report.record_shape import is_whole
from facerecon_tf.experiments import all_experiments
from facerecon_tf.networks.names import BASELINES
from facerecon_tf.records import damaged_record, read_record

Record = dict[str, Any]


@dataclass(frozen=True)
class Results:
    """By the model's name. One that has not been run is absent."""

    records: dict[str, Record]
    weights: dict[str, Path]
    own: list[str]  # the names that come from the user's runs

    @classmethod
    def read(cls, runs: Path | None = None) -> Results:
        """The shipped results, but for the experiments that have a full run in `runs`."""
        own = _full_runs(runs) if runs else {}
        results = cls({}, {}, [])
        for name in [*(experiment.name for experiment in all_experiments()), *BASELINES]:
            record, weights = locations.shipped_record(name), locations.shipped_weights(name)
            if name in own:
                record, weights = own[name] / locations.RECORD, own[name] / locations.WEIGHTS
                results.own.append(name)
            if record.is_file():
                results.records[name] = read_record(record)
                if weights.is_file():
                    results.weights[name] = weights
        return results

    def scores(self, name: str, obfuscation: str, split: str = "validation") -> Record | None:
        record = self.records.get(name, {})
        return record.get("by_obfuscation", {obfuscation: record})[obfuscation].get(split)

    def input_scores(self, obfuscation: str, split: str = "validation") -> Record | None:
        names = [x.name for x in all_experiments() if x.obfuscation == obfuscation]
        found = (self.scores(name, obfuscation, split) for name in [*names, *BASELINES])
        return next((scores["input"] for scores in found if scores), None)


def _full_runs(runs: Path) -> dict[str, Path]:
    """Their folders, by the experiment that each one's record names."""
    folders: dict[str, Path] = {}
    for path in [*runs.glob(locations.RECORD), *sorted(runs.glob(f"*/{locations.RECORD}"))]:
        if not is_whole(record := read_record(path)):
            raise damaged_record(path)
        if (other := folders.setdefault(record["experiment"], path.parent)) != path.parent:
            raise FaceReconError(
                f"{other} and {path.parent} are both runs of {record['experiment']}: "
                "move one out of that folder"
            )
    return folders
