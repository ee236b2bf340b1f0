"""What users ask for: a run, a study, a comparison, a tuning."""
