"""Redact two bundled portraits, and draw what comes back and what the audit says."""

from pathlib import Path

from absl import flags

USAGE = "[--output FILE] [--model M]"


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("output", "demo.png", "the picture to write", flag_values=values)
    flags.DEFINE_string(
        "model", "compact", "an experiment's name or a run's path", flag_values=values
    )


def run(values: flags.FlagValues) -> None:
    from facerecon_tf.evaluation.demo import draw_demo
    from facerecon_tf.images import Picture, output_format, write_picture

    output = Path(values.output)
    output_format(output)
    write_picture(output, Picture(draw_demo(values.model)))
    print(output)
