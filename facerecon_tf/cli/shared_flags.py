"""Flags that several commands take."""

from absl import flags

from facerecon_tf.errors import UsageError
from facerecon_tf.experiments import COMPACT
from facerecon_tf.networks.names import BASELINES, obfuscation_needed

_HELP = {
    "box": "X,Y,W,H in pixels of the upright picture (default: all of it)",
    "data_dir": "LFW, or any folder of face crops (default: download LFW)",
    "model": "compact, linear, bicubic, an experiment's name, or the path of a run",
    "obfuscation": "KIND:SIZE in pixels, such as pixelate:8, blur:4 or box:41",
}


def define(values: flags.FlagValues, *names: str) -> None:
    for name in names:
        if name == "json":
            flags.DEFINE_bool(name, False, "print one JSON document", flag_values=values)
        else:
            flags.DEFINE_string(name, None, _HELP[name], flag_values=values)


def require_obfuscation_for(model: str, obfuscation: object) -> None:
    """Before anything slow is loaded. A run's path shows what it takes only once it is."""
    if obfuscation is None and model in (COMPACT, *BASELINES):
        raise obfuscation_needed(model)


def require(values: flags.FlagValues, *names: str) -> None:
    for name in names:
        if not values[name].value:
            raise UsageError(f"--{name} is required: {values[name].help}")
