"""`fuzzyrule evaluate`."""

import argparse
from pathlib import Path

import numpy as np

from fuzzyrule.cli.output import (
    check_outputs,
    save_together,
    say,
    scores_data,
    scores_text,
    table_text,
)
from fuzzyrule.cli.reading import model_and_options
from fuzzyrule.workflows.evaluation import evaluate
from metaheur.cli.shell import to_json


def main(arguments: argparse.Namespace) -> None:
    check_outputs([arguments.report], [arguments.model, arguments.data])
    rules, options = model_and_options(arguments)
    outcome, rows, notes = evaluate(
        rules, arguments.data, options, arguments.target, arguments.positive, bool(arguments.report)
    )
    if arguments.report:
        from fuzzyrule.report.page import report_html

        labels = np.array(rules.classes)[outcome.labels]
        page = report_html(rules, rows, labels, outcome, Path(arguments.data).name)
        save_together({arguments.report: page})
    if arguments.json:
        print(to_json({"notes": notes} | scores_data(outcome)))
        return
    confusion = table_text(
        ["True class", *(f"Predicted {label}" for label in rules.classes)],
        (
            [label, *(f"{count:,}" for count in counts)]
            for label, counts in zip(rules.classes, outcome.confusion(), strict=True)
        ),
    )
    say(
        "\n".join(notes),
        f"On {outcome.origin}:\n{scores_text(outcome)}",
        confusion,
        "These figures are fair only if the rules were not learned from the same rows.",
        f"Saved the report to {arguments.report}." if arguments.report else "",
    )
