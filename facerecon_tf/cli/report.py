"""Write the reproduction's tables and figures, from the result records."""

from pathlib import Path

from absl import flags

from facerecon_tf import locations
from facerecon_tf.errors import FaceReconError

USAGE = "[--output DIR] [--runs DIR] [--data_dir DIR]"

_HELP = {
    "runs": "a folder of your own full runs, whose records replace the shipped ones",
    "data_dir": "LFW, to show its faces instead of the portraits; --runs is then your runs folder",
}


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("output", "report", "the folder to write into", flag_values=values)
    for name, text in _HELP.items():
        flags.DEFINE_string(name, None, text, flag_values=values)


def run(values: flags.FlagValues) -> None:
    from facerecon_tf.evaluation.report.examples import dataset_examples, portrait_examples
    from facerecon_tf.evaluation.report.files import write_report
    from facerecon_tf.evaluation.report.sources import Results

    own_runs = locations.runs_dir() if values.data_dir else None
    results = Results.read(Path(values.runs).expanduser() if values.runs else own_runs)
    if values.runs and not results.own:
        raise FaceReconError(f"{values.runs} holds no full run: none has a {locations.RECORD}")
    examples = (
        dataset_examples(results, values.data_dir)
        if values.data_dir
        else portrait_examples(results)
    )
    print(write_report(Path(values.output), results, examples))
