import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"


def run_python(environment, folder, *arguments):
    command = [sys.executable, *arguments]
    done = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_it_is_under_forty_lines():
    assert len((EXAMPLE / "metaheur_example.py").read_text().splitlines()) < 40


def test_it_is_found_through_its_entry_point_and_needs_no_numba(example_plugin_env, tmp_path):
    script = """
import sys, metaheur as mh
result = mh.minimize(lambda x: ((x - 1) ** 2).sum(), [(-5, 5)] * 3, "example-de", seed=0)
print(result.fun < 1e-10, "numba" in sys.modules)
"""
    assert run_python(example_plugin_env, tmp_path, "-c", script).split() == ["True", "False"]


def test_it_passes_the_contract_suite(example_plugin_env, tmp_path):
    (tmp_path / "test_example.py").write_text((EXAMPLE / "test_example.py").read_text())
    assert " passed" in run_python(example_plugin_env, tmp_path, "-m", "pytest", "-q")
