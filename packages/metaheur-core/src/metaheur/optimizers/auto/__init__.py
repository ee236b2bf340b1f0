"""The default optimizer, and the parts that it draws on."""

from metaheur.optimizers.auto.optimizer import Auto

__all__ = ["Auto"]
