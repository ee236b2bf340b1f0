"""The `fuzzyrule` command. Nothing heavy loads until a subcommand runs."""

import importlib
from collections.abc import Sequence

from fuzzyrule.cli.parser import build_parser
from metaheur.cli.shell import run_command


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    module = f"fuzzyrule.cli.commands.{arguments.command}"
    return run_command("fuzzyrule", lambda: importlib.import_module(module).main(arguments))
