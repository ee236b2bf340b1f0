"""Derivative-free optimization through plugins: runs, studies and fair comparisons."""

from typing import Any

import lazy_loader

__version__ = "0.1.0"

# The names listed in __init__.pyi load on first use, so that start-up stays quick.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_ONLY_IN_OPTUNA = (
    "artifacts copy_study get_all_study_summaries importance integration pruners search_space "
    "storages terminator visualization"
)


def __getattr__(name: str) -> Any:
    if name in _ONLY_IN_OPTUNA.split():
        from metaheur.workflows.study.trial import lacking

        raise lacking(f"optuna.{name}")
    return globals().setdefault(name, _load(name))
