"""The `keeneye` command. Each subcommand is the `command` of the module of its name."""

import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from keeneye.errors import KeeneyeError

_COMMANDS = (
    "detect",
    "crop",
    "redact",
    "train",
    "evaluate",
    "skin",
    "measure",
    "learn",
    "recognize",
    "read",
)


class _LazyGroup(click.Group):
    """Imports only the subcommand that runs, and shows our errors without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        if cmd_name != "train":
            # NumPy would start a spinning thread a core, which only slows our own workers.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        command: click.Command = import_module(f"keeneye.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeeneyeError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="keeneye")
def main() -> None:
    """Find faces and your own objects in pictures and video, on an ordinary CPU."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file's name may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
