import subprocess
import sys

import pytest

from fuzzyrule.datasets import load_dataset
from metaheur import InputError


def test_pima_gives_unmeasured_values_as_missing():
    table, original = load_dataset("pima"), load_dataset("pima", as_in_papers=True)
    assert table.shape == original.shape == (768, 9)
    # The counts of mlbench's own corrected table, PimaIndiansDiabetes2.
    assert table.isna().sum().tolist() == [0, 5, 35, 227, 374, 11, 0, 0, 0]
    assert (table.fillna(0) == original).all(axis=None)
    assert table["Diabetes"].value_counts().to_dict() == {"non-diabetic": 500, "diabetic": 268}


def test_breast_cancer_has_683_complete_rows():
    table = load_dataset("breast-cancer")
    assert table.shape == (699, 10)
    assert table["Diagnosis"].value_counts().to_dict() == {"benign": 458, "malignant": 241}
    assert load_dataset("breast-cancer", as_in_papers=True).shape == (683, 10)


def test_an_unknown_table_gets_the_nearest_name():
    with pytest.raises(InputError, match="Did you mean 'breast-cancer'"):
        load_dataset("breast_cancer")


def test_the_entry_module_imports_nothing_heavy():
    code = "import sys, fuzzyrule.plugin, fuzzyrule.datasets; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
