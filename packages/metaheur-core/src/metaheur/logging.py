"""Optuna's `logging` module. At INFO each trial is logged; the default is WARNING."""

import logging
from logging import CRITICAL, DEBUG, ERROR, FATAL, INFO, WARN, WARNING
from logging import getLogger as get_logger

__all__ = ["CRITICAL", "DEBUG", "ERROR", "FATAL", "INFO", "WARN", "WARNING", "get_logger"]

_logger = logging.getLogger("metaheur")


def set_verbosity(verbosity: int) -> None:
    _logger.setLevel(verbosity)
    if not _logger.hasHandlers():
        _logger.addHandler(logging.StreamHandler())


def get_verbosity() -> int:
    return _logger.getEffectiveLevel()


def disable_default_handler() -> None:
    _logger.handlers = [logging.NullHandler()]
