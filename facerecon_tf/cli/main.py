"""Picks a command, parses its flags, and turns failures into one line and an exit status."""

import gc
import importlib
import io
import os
import signal
import sys
import textwrap
from types import ModuleType

from absl import flags

from facerecon_tf.errors import FaceReconError, UsageError

# Each is a module of this package, with a docstring, USAGE, define_flags and run, which may
# return an exit status.
COMMANDS = (
    "list",
    "train",
    "evaluate",
    "report",
    "obfuscate",
    "reconstruct",
    "audit",
    "export",
    "demo",
)

_HELP_FLAGS = {"-h", "-help", "--help"}


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a file's name may be in any encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that partial files are removed
    status = run(sys.argv[1:])
    gc.freeze()  # or Python would search all of TensorFlow for garbage before it exits
    sys.exit(status)


def run(arguments: list[str]) -> int:
    try:
        return _dispatch(arguments) or 0
    except (UsageError, flags.Error) as error:
        return _fail(error, 2)
    except FaceReconError as error:
        return _fail(error, 1)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else error, 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 1)


def _dispatch(arguments: list[str]) -> int | None:
    if not arguments:
        raise UsageError(f"name a command: {', '.join(COMMANDS)} (or --help)")
    name = arguments[0]
    if name in _HELP_FLAGS | {"help"}:
        print(_overview())
        return None
    if name not in COMMANDS:
        raise UsageError(f"unknown command {name!r}: choose from {', '.join(COMMANDS)}")

    command = _command(name)
    values = flags.FlagValues()  # not absl's global set, where commands would share their flags
    command.define_flags(values)
    if _HELP_FLAGS.intersection(arguments):
        print(_command_help(name, command, values))
        return None
    paths = values(arguments)[1:]
    if "output" in values and values.output:  # a shell leaves the ~ in --output=~/x
        values.output = os.path.expanduser(values.output)  # noqa: PTH111
    takes_paths = command.USAGE[:1].isupper()
    if bool(paths) != takes_paths:
        problem = f"unexpected argument {paths[0]!r}" if paths else "no picture given"
        raise UsageError(f"{problem}; usage: facerecon {name} {command.USAGE}")
    return command.run(values, *paths)


def _command(name: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{name}")


def _overview() -> str:
    lines = [f"  {name:<12} {_command(name).__doc__}" for name in COMMANDS]
    return "\n".join(
        [
            "usage: facerecon COMMAND [flags]\n",
            *lines,
            "\n`facerecon COMMAND --help` shows a command's flags.",
            "A reconstruction is an estimate, never evidence of who someone is.",
        ]
    )


def _command_help(name: str, command: ModuleType, values: flags.FlagValues) -> str:
    lines = [f"usage: facerecon {name} {command.USAGE}\n\n{command.__doc__}\n"]
    for flag in (values[key] for key in values):
        default = f" (default: {flag.default})" if flag.default else ""
        entry = f"  --{flag.name:<16} {flag.help}{default}"
        lines.append(textwrap.fill(entry, 100, subsequent_indent=" " * 21))
    return "\n".join(lines)


def _fail(message: object, status: int) -> int:
    print("facerecon:", *str(message).splitlines(), file=sys.stderr)
    return status
