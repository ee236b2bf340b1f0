"""Registers the core's problems."""

from metaheur.contracts.specs import ProblemSpec
from metaheur.plugins.hookspecs import hookimpl
from metaheur.problems.catalog import DESIGNS, FUNCTIONS, identifier


@hookimpl(tryfirst=True)
def metaheur_problems() -> list[ProblemSpec]:
    functions = [
        ProblemSpec(name, f"metaheur.problems.functions:factories.{identifier(name)}", one.summary)
        for name, one in FUNCTIONS.items()
    ]
    designs = [
        ProblemSpec(name, f"metaheur.problems.designs:{identifier(name)}", summary)
        for name, summary in DESIGNS.items()
    ]
    bbob = ProblemSpec("bbob", "metaheur.problems.bbob:bbob", "The 24 BBOB functions; needs ioh")
    return [*functions, *designs, bbob]
