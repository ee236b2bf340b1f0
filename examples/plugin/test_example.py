from metaheur.testing import OptimizerContract


class TestExample(OptimizerContract):
    optimizer = "example-de"
