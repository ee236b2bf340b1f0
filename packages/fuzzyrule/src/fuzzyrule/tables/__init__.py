"""Reads tables as people have them: file -> cells -> header -> numbers and categories."""

from fuzzyrule.tables.matching import ModelReader
from fuzzyrule.tables.options import ReadOptions
from fuzzyrule.tables.training import Table, read_table

__all__ = ["ModelReader", "ReadOptions", "Table", "read_table"]
