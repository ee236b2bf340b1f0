"""`fuzzyrule tune`."""

import argparse

from fuzzyrule.cli.learning import read_job
from fuzzyrule.cli.output import check_outputs, say, scores_data, table_text, warnings_once
from fuzzyrule.model.file import model_text
from fuzzyrule.workflows.tuning import Candidate, Tuning, tune
from metaheur.cli.shell import to_json
from metaheur.contracts.files import write_text


def main(arguments: argparse.Namespace) -> None:
    check_outputs([arguments.output], [arguments.data])
    job = read_job(arguments)
    table = job.table
    if not arguments.json:
        say("\n".join(table.notes) + "\n")
    with warnings_once():
        tuning = tune(
            job.model,
            table.features,
            table.labels,
            trials=arguments.trials,
            groups=table.groups,
            positive=job.positive,
            seed=arguments.seed,
        )
        settings = tuning.chosen.settings
        if arguments.output:
            write_text(arguments.output, model_text(job.fit(**settings)))
    if arguments.json:
        candidates = [
            {"rules": one.rules, "conditions": one.conditions, "settings": one.settings}
            | scores_data(one.unseen)
            for one in tuning.candidates
        ]
        print(to_json({"notes": table.notes, "chosen": settings, "candidates": candidates}))
        return
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in settings.items())
    say(
        _front_text(tuning),
        f"* The fewest rules that did about as well as any in the search. For `fit`:\n  {flags}",
        f"Saved such rules, fitted on all rows, to {arguments.output}." if arguments.output else "",
    )


def _front_text(tuning: Tuning) -> str:
    unseen = tuning.chosen.unseen
    majority, area = unseen.comparison()["majority"][:2]

    def row(one: Candidate) -> list[object]:
        accuracy, auc = one.unseen.scores()[:2]
        size = f"{one.rules}{' *' if one is tuning.chosen else ''}"
        searched = one.searched.scores()[0].text()
        return [size, one.conditions, accuracy.text(), accuracy.interval, auc.text(), searched]

    header = ["Rules", "Conditions", "Accuracy", "95% interval", unseen.caption(area)]
    rows = [
        [0, 0, majority.text(), majority.interval, area.text(), ""],
        *map(row, tuning.candidates),
    ]
    return (
        f"After {len(tuning.study.trials)} trials, on {unseen.origin} (0 rules is always "
        f"{unseen.majority}):\n{table_text([*header, 'Accuracy in the search'], rows)}"
    )
