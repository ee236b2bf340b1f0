import json
import os
import subprocess
import sys

import pytest

GOOD = """
import metaheur as mh

@mh.hookimpl
def metaheur_optimizers():
    return [mh.OptimizerSpec({name!r}, "metaheur.optimizers.random_search:RandomSearch")]
"""
PLUGINS = {
    "aaa_broken": "import no_such_module",
    "aaa_clash": GOOD.format(name="gwo"),
    "good": GOOD.format(name="extra"),
    "raising": "import metaheur as mh\n@mh.hookimpl\ndef metaheur_optimizers():\n    1 / 0",
    "misspelt": "import metaheur as mh\n@mh.hookimpl\ndef metaheur_optimisers():\n    return []",
}


@pytest.fixture
def command(tmp_path):
    record = tmp_path / "others-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: others\nVersion: 1\n")
    lines = "".join(f"{name} = {name}\n" for name in PLUGINS)
    (record / "entry_points.txt").write_text(f"[metaheur]\n{lines}")
    for name, source in PLUGINS.items():
        (tmp_path / f"{name}.py").write_text(source)

    def call(*words):
        environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
        argv = [sys.executable, "-m", "metaheur", *words]
        return subprocess.run(argv, env=environment, capture_output=True, text=True)

    return call


def test_faulty_plugins_are_named_and_stop_nothing_else(command):
    done = command("list", "--json")
    assert done.returncode == 0
    plugin_of = {one["name"]: one["plugin"] for one in json.loads(done.stdout)["optimizers"]}
    assert plugin_of["extra"] == "good"
    assert plugin_of["gwo"] == "metaheur-gwo"
    assert plugin_of["aaa_clash:gwo"] == "aaa_clash"
    for word in ("aaa_broken", "no_such_module", "aaa_clash", "raising", "metaheur_optimisers"):
        assert word in done.stderr


def test_an_outside_optimizer_runs_beside_faulty_plugins(command):
    done = command("run", "sphere", "--optimizer", "extra", "--budget", "50", "--json")
    assert json.loads(done.stdout)["nfev"] == 50


def test_import_and_listing_load_nothing_heavy():
    script = (
        "import sys, metaheur as mh; mh.minimize; mh.list_optimizers(); mh.list_problems();"
        "print({'numba', 'scipy', 'pandas', 'sklearn', 'optuna'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
