"""`fuzzyrule show`."""

import argparse

from fuzzyrule.cli.output import say
from fuzzyrule.model.file import read_model


def main(arguments: argparse.Namespace) -> None:
    say(read_model(arguments.model))
