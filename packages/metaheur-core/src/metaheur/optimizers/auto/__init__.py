"""The default optimizer, and the parts that it draws on."""

from metaheur.optimizers.cma_es import CmaEs as Auto

__all__ = ["Auto"]
