"""What plugins and the run loop agree on. Imports nothing else from metaheur."""
