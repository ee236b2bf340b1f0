"""The papers' two tables. CREDITS.md, beside them, says where they come from."""

from importlib import resources
from typing import TYPE_CHECKING

from metaheur.contracts.errors import unknown_name

if TYPE_CHECKING:
    import pandas as pd

#: Each table's name and credit.
DATASETS = {
    "pima": "Pima Indians Diabetes: National Institute of Diabetes and Digestive and Kidney "
    "Diseases, donated by Vincent Sigillito",
    "breast-cancer": "Wisconsin Breast Cancer: William H. Wolberg, University of Wisconsin "
    "Hospitals, Madison, donated by Olvi Mangasarian",
}

#: PIMA writes 0 where one of these was not measured.
_NEVER_ZERO = ("Glucose", "Blood pressure", "Skin thickness", "Insulin", "BMI")


def load_dataset(name: str, *, as_in_papers: bool = False) -> "pd.DataFrame":
    """A bundled table, with the class in its last column and NaN for what was not measured.

    With `as_in_papers`, PIMA keeps its zeros and breast cancer keeps only its 683 complete rows.
    """
    import pandas as pd

    if name not in DATASETS:
        raise unknown_name("table", name, DATASETS)
    unmeasured = {} if as_in_papers else dict.fromkeys(_NEVER_ZERO, "0")
    with (resources.files(__name__) / f"{name}.csv").open("rb") as file:
        table = pd.read_csv(file, na_values=unmeasured)
    return table.dropna(ignore_index=True) if as_in_papers else table
