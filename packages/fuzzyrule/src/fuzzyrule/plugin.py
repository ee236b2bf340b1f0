"""What fuzzyrule offers to metaheur. Every command loads this, so it imports nothing heavy."""

from metaheur.contracts.specs import ProblemSpec
from metaheur.plugins.hookspecs import hookimpl


@hookimpl(tryfirst=True)
def metaheur_problems() -> list[ProblemSpec]:
    return [
        ProblemSpec(
            "bpnn-init",
            "fuzzyrule.network.problem:bpnn_init",
            "The starting weights of the papers' network, on any table",
        )
    ]
