"""Registers the core's optimizers."""

from metaheur.contracts.specs import OptimizerSpec
from metaheur.plugins.hookspecs import hookimpl


@hookimpl(tryfirst=True)
def metaheur_optimizers() -> list[OptimizerSpec]:
    return [
        OptimizerSpec(
            "auto",
            "metaheur.optimizers.auto:Auto",
            "A portfolio that spends the budget where it pays; the default",
        ),
        OptimizerSpec(
            "random", "metaheur.optimizers.random_search:RandomSearch", "Uniform random points"
        ),
        OptimizerSpec(
            "abc",
            "metaheur.optimizers.bee_colony:BeeColony",
            "Artificial bee colony",
            "paper",
            "Karaboga and Basturk 2007",
        ),
        OptimizerSpec(
            "cs",
            "metaheur.optimizers.cuckoo_search:CuckooSearch",
            "Cuckoo search",
            "paper",
            "Yang and Deb 2009",
        ),
        OptimizerSpec(
            "cma-es",
            "metaheur.optimizers.cma_es:CmaEs",
            "CMA-ES, restarted with a growing population",
            "paper",
            "Hansen 2016; Auger and Hansen 2005",
        ),
        OptimizerSpec(
            "l-shade",
            "metaheur.optimizers.l_shade:LShade",
            "Adaptive differential evolution with a shrinking population",
            "paper",
            "Tanabe and Fukunaga 2014",
        ),
    ]
