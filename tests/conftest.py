import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def example_plugin_env(tmp_path_factory):
    """The environment of a subprocess in which examples/plugin ("example-de") is installed."""
    target = tmp_path_factory.mktemp("example-plugin")
    source = Path(__file__).parents[1] / "examples" / "plugin"
    install = ["install", "--quiet", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", *install, "--target", target, source], check=True)
    paths = [str(target), *filter(None, [os.environ.get("PYTHONPATH")])]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}
