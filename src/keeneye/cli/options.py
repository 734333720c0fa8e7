"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Function], Function]


def together(*decorators: Decorator[Any]) -> Decorator[Any]:
    """One decorator that adds several options, in the order given."""

    def decorate(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def format_option(*more_formats: str) -> Decorator[Any]:
    """`--format`, passed to the command as `output_format`."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(["table", "jsonl", "csv", *more_formats], case_sensitive=False),
        default="table",
        show_default=True,
        help="How to print the results.",
    )


def _pixels_or_share(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
    if text is None or text.endswith("%"):
        return text
    try:
        return float(text)
    except ValueError:
        raise click.BadParameter(f"{text!r} is neither pixels (40) nor a share (3%)") from None


model_option = click.option(
    "--model",
    default="face",
    show_default=True,
    help="face, face-fast, face-classic, face-skin, or a model file.",
)
threshold_option = click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    help="The lowest confidence that counts.  [default: from the model]",
)
min_size_option = click.option(
    "--min-size",
    metavar="SIZE",
    callback=_pixels_or_share,
    help="Skip smaller objects, to go faster: pixels (40) or a share of the shorter side (3%).",
)
quarter_turns_option = click.option(
    "--quarter-turns", is_flag=True, help="Also search the picture sideways and upside down."
)
workers_option = click.option(
    "--workers", type=click.IntRange(1), help="How many cores to use.  [default: all]"
)
search_options = together(model_option, threshold_option, min_size_option)
