"""The harmony search family of optimizers, as a metaheur plugin."""
