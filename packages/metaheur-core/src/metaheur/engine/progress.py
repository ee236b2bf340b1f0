"""The progress bar that all long work shows."""

from typing import Any


def progress_bar(total: float | None, unit: str, show: bool | None, description: str = "") -> Any:
    """A tqdm bar on standard error. With `show=None` it appears on a terminal, after a second."""
    from tqdm.auto import tqdm

    return tqdm(
        total=total,
        unit=unit,
        desc=description,
        disable=None if show is None else not show,
        delay=1.0 if show is None else 0.0,
        leave=bool(show),
        dynamic_ncols=True,
    )
