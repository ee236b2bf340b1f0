"""`fuzzyrule predict`."""

import argparse
import sys

from fuzzyrule.cli.output import check_outputs, mention
from fuzzyrule.cli.reading import model_and_options
from fuzzyrule.tables import ModelReader
from fuzzyrule.workflows.prediction import predictions_csv
from metaheur.contracts.files import replacing


def main(arguments: argparse.Namespace) -> None:
    check_outputs([arguments.output], [arguments.model, arguments.data])
    rules, options = model_and_options(arguments)
    reader = ModelReader(arguments.data, rules.used_features, options)
    if arguments.output:
        with replacing(arguments.output) as draft, draft.open("wb") as file:
            file.writelines(predictions_csv(rules, reader, for_spreadsheet=True))
    else:
        sys.stdout.buffer.writelines(predictions_csv(rules, reader))
    mention(reader.notes())
