"""The network parts of the two papers, for `metaheur reproduce`."""
