"""`fuzzyrule fit`."""

import argparse
import itertools
from pathlib import Path

from fuzzyrule.cli.learning import read_job
from fuzzyrule.cli.output import (
    check_outputs,
    mention,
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
    files = {output: model_text(rules)}
    if arguments.report:
        from fuzzyrule.report.page import report_html

        files[arguments.report] = report_html(
            rules, table.features, table.labels, outcome, table.name, table.notes
        )
    kept = None if arguments.output else _keep_earlier(files)
    save_together(files)
    mention([f"The earlier {output} is kept as {kept}."] if kept else [])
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
    """Somebody's own work is never replaced unasked."""
    if Path(DEFAULT_OUTPUT).exists() and not is_as_saved(Path(DEFAULT_OUTPUT)):
        raise InputError(
            f"{DEFAULT_OUTPUT} was edited by hand, or is no model. Name another file with -o, or "
            f"replace it with -o {DEFAULT_OUTPUT}."
        )
    return DEFAULT_OUTPUT


def _keep_earlier(files: dict[str, str]) -> str | None:
    """Add to `files` a copy of the other model that the default name holds. Returns its name."""
    path = Path(DEFAULT_OUTPUT)
    if not path.exists() or (text := path.read_text(encoding="utf-8")) == files[DEFAULT_OUTPUT]:
        return None
    names = (f"model-earlier-{number}.json" for number in itertools.count(1))
    name = next(name for name in names if not Path(name).exists())
    files[name] = text
    return name
