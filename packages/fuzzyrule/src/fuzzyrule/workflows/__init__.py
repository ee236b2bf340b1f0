"""Whole jobs on a model and a table: validating, predicting, explaining, evaluating, tuning."""
