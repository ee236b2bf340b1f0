"""`fuzzyrule fit`."""

import argparse
from pathlib import Path

from fuzzyrule.cli.learning import read_job
from fuzzyrule.cli.output import (
    check_outputs,
    save_together,
    say,
    scores_data,
    scores_text,
    warnings_once,
)
from fuzzyrule.model.file import is_as_saved, model_text
from fuzzyrule.workflows.validation import cross_validate
from metaheur.cli.shell import to_json
from metaheur.contracts.errors import InputError
from metaheur.contracts.options import whole_number

DEFAULT_OUTPUT = "model.json"
_WIDE = 20


def main(arguments: argparse.Namespace) -> None:
    output = arguments.output or _default_output()
    check_outputs([output, arguments.report], [arguments.data])
    if arguments.folds is not None:
        whole_number("--folds", arguments.folds, 2)
    job = read_job(arguments)
    table = job.table
    if not arguments.json:
        say("\n".join(table.notes) + "\n")
    with warnings_once():
        rules = job.fit()
        outcome = cross_validate(
            job.model,
            table.features,
            table.labels,
            groups=table.groups,
            positive=job.positive,
            seed=arguments.seed,
            **_folds(arguments, table.features.shape[1]),
        )
    files = {output: model_text(rules, arguments.missing)}
    if arguments.report:
        from fuzzyrule.report.page import report_html

        files[arguments.report] = report_html(
            rules, table.features, table.labels, outcome, table.name, table.notes
        )
    save_together(files)
    if arguments.json:
        facts = {"notes": table.notes, "rules": rules.count, "model": output}
        print(to_json(facts | scores_data(outcome)))
        return
    report = f", and the report to {arguments.report}" if arguments.report else ""
    say(
        rules,
        f"On held-out rows ({outcome.origin}):\n{scores_text(outcome)}",
        f"Saved the rules above, fitted on all rows, to {output}{report}.",
    )


def _folds(arguments: argparse.Namespace, columns: int) -> dict[str, int]:
    if arguments.folds is not None:
        return {"folds": arguments.folds}
    # Each such fit takes seconds, so hold out one quarter, as the papers do.
    return {"folds": 4, "enough": 1} if arguments.no_refine and columns > _WIDE else {}


def _default_output() -> str:
    """A model that `fit` can make again is replaced unasked; somebody's own work is not."""
    if Path(DEFAULT_OUTPUT).exists() and not is_as_saved(Path(DEFAULT_OUTPUT)):
        raise InputError(
            f"{DEFAULT_OUTPUT} was edited by hand, or is no model. Name another file with -o, or "
            f"replace it with -o {DEFAULT_OUTPUT}."
        )
    return DEFAULT_OUTPUT
