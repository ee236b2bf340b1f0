"""The progress bar that all long work shows."""

import shutil
import sys
from typing import Any


def progress_bar(total: float | None, unit: str, show: bool | None, description: str = "") -> Any:
    """A tqdm bar on standard error. With `show=None` it appears on a terminal, after a second."""
    from tqdm.auto import tqdm

    size: dict[str, Any] = {}
    if sys.stderr is not None and sys.stderr.isatty():
        # tqdm draws nothing on a terminal that reports no size, as a container's may.
        columns, lines = shutil.get_terminal_size()
        size = {"ncols": columns - 1, "nrows": lines}
    return tqdm(
        total=total,
        unit=unit,
        desc=description,
        disable=None if show is None else not show,
        delay=1.0 if show is None else 0.0,
        leave=bool(show),
        **size,
    )
