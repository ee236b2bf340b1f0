"""The grey wolf family of optimizers, as a metaheur plugin."""
