"""`metaheur run`: one optimizer on one problem."""

import argparse

import numpy as np

from metaheur.cli.arguments import (
    PROBLEM_HELP,
    add_problem_options,
    add_workers,
    count,
    problem_options,
)
from metaheur.cli.shell import to_json
from metaheur.contracts.settings_text import parse_settings
from metaheur.workflows.minimize import minimize
from metaheur.workflows.problem_choice import choose_optimizer, choose_problem


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("problem", help=PROBLEM_HELP)
    add("--optimizer", default="auto", metavar="NAME", help="default: auto")
    add("--option", action="append", metavar="NAME=VALUE", help="the optimizer's; may be repeated")
    add("--budget", type=count, metavar="N", help="evaluations (default: 2,000 a variable)")
    add("--iterations", type=count, metavar="T", help="iterations, in place of a budget")
    add("--seed", type=int, help="default: a fresh one, which is printed")
    add("--x0", type=float, nargs="+", metavar="X", help="a starting point")
    add("--maximize", action="store_true", help="search for the greatest value")
    add("--target", type=float, metavar="VALUE", help="stop at this value")
    add("--timeout", type=float, metavar="SECONDS", help="stop after this time")
    add("--storage", metavar="FILE", help="keep the run in this registry")
    add("--name", help="the run's name there; the same command then resumes it")
    add("--accept-changed-objective", action="store_true", help="resume after an edit")
    add_workers(parser, default=1)
    add_problem_options(parser, shifted=False)


def main(arguments: argparse.Namespace) -> None:
    problem = choose_problem(arguments.problem, problem_options(arguments))
    optimizer = choose_optimizer(arguments.optimizer, parse_settings(arguments.option))
    passed = "budget iterations seed x0 target timeout storage name accept_changed_objective"
    result = minimize(
        problem.problem,
        optimizer=optimizer.optimizer,
        options=optimizer.options,
        direction="maximize" if arguments.maximize else "minimize",
        workers=None if arguments.workers == 1 else arguments.workers,
        progress=None,
        **{name: getattr(arguments, name) for name in passed.split()},
    )
    if arguments.json:
        print(to_json({"problem": problem.label, **result.to_dict()}))
        return
    stored = f", stored as {result.name!r}" if result.name else ""
    print(f"{optimizer.label} on {problem.label}, seed {result.seed}{stored}")
    optimum = None if arguments.maximize else problem.problem.optimum
    known = "" if optimum is None else f" (the optimum is {optimum:.10g})"
    print(f"best value   {result.fun:.10g}{known}")
    print("best point  ", np.array2string(result.x, 100, 6, prefix=" " * 13, threshold=100))
    print(f"evaluations  {result.nfev:,}")
    print(result.message)
