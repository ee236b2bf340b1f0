"""CMA-ES: one run of the strategy, and the optimizer that restarts it."""

from metaheur.optimizers.cma_es.ipop import CmaEs

__all__ = ["CmaEs"]
