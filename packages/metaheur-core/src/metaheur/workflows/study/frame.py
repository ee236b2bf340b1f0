"""Trials as a pandas frame, with Optuna's column names."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from metaheur.contracts.errors import unknown_name
from metaheur.workflows.study.trial import FrozenTrial

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = (
    "number",
    "value",
    "datetime_start",
    "datetime_complete",
    "duration",
    "params",
    "user_attrs",
    "state",
)
_NESTED = ("params", "user_attrs", "distributions")


def trials_frame(
    trials: Sequence[FrozenTrial], attrs: Sequence[str], multi_index: bool
) -> "pd.DataFrame":
    import pandas as pd

    columns: dict[tuple[str, str], list[Any]] = {}
    for attr in attrs:
        if attr in ("system_attrs", "intermediate_values"):  # Optuna's, and always empty here.
            continue
        if attr not in (*COLUMNS, *_NESTED):
            raise unknown_name("trial attribute", attr, {*COLUMNS, *_NESTED})
        cells = [getattr(trial, attr) for trial in trials]
        if attr in _NESTED:
            for key in sorted({key for cell in cells for key in cell}, key=str):
                columns[attr, key] = [cell.get(key) for cell in cells]
        else:
            columns[attr, ""] = [state.name for state in cells] if attr == "state" else cells
    frame = pd.DataFrame(columns)
    if not multi_index:
        frame.columns = [f"{attr}_{key}" if key != "" else attr for attr, key in columns]
    return frame
