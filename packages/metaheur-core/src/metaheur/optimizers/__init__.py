"""The core's own optimizers, registered like any plugin's."""
