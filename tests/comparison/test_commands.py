import json
import subprocess
import sys

import numpy as np
import pytest

import metaheur as mh
from metaheur.cli import main


def run_json(capsys, words):
    assert main([*words.split(), "--workers", "1", "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_compare_shifts_unless_told_not_to(capsys):
    words = "compare --optimizers edsg-gwo,gwo --problems sphere -d 10 --budget 1e4 --seeds 2"
    moved, centred = (run_json(capsys, words + flag) for flag in ("", " --no-shift"))
    assert moved["summary"][0]["best"] > 1 and centred["summary"][0]["worst"] < 1e-50
    assert moved["tests"]["rank-sum"][0]["optimizer"] == "gwo"


def compare_own(folder, source, workers):
    (folder / "mine.py").write_text(source)
    words = "compare random -p mine:cost --bounds -1e1 10 -d 2 --budget 50 --seeds 2 --json"
    command = [sys.executable, "-B", "-m", "metaheur", *words.split(), "--workers", workers]
    done = subprocess.run([*command, "--storage", "r.db"], cwd=folder, capture_output=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_users_function_resumes_in_a_new_process_until_it_is_edited(tmp_path):
    sources = [f"def cost(x): return x[0] ** {power}" for power in (2, 2, 4)]
    assert [compare_own(tmp_path, source, "1")["reused"] for source in sources] == [0, 2, 0]


def test_workers_import_a_file_that_cannot_be_pickled(tmp_path):
    source = "import ctypes\nONE = ctypes.pointer(ctypes.c_int(1))\ndef cost(x): return ONE[0]"
    assert compare_own(tmp_path, source, "2")["summary"][0]["mean"] == 1


def test_a_bad_output_path_is_refused_before_the_work(capsys, tmp_path):
    assert main(["compare", "gwo", "--budget", "1e12", "-o", str(tmp_path / "no" / "a.md")]) == 2
    assert "no folder" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "biased"), [("gwo", True), ("edsg-gwo", True), ("abc", False), ("l-shade", False)]
)
def test_the_audit_tells_biased_from_fair(name, biased, capsys):
    found = run_json(capsys, f"audit {name} --seeds 3 --budget 8000 --dimension 10")
    assert found["biased"] is biased and (found["ratio"] > 10) is biased


def test_the_audits_ratio_by_hand():
    def mean_error(name, shift):
        problem = mh.get_problem(name, dimension=2, shift=shift)
        runs = [mh.minimize(problem, None, "gwo", budget=900, seed=seed) for seed in (0, 1)]
        return np.mean([max(run.fun, 1e-8) for run in runs])

    audit = mh.audit("gwo", dimension=2, budget=900, seeds=2, workers=1)
    names = [row["function"] for row in audit.to_dict()["functions"]]
    ratios = [mean_error(name, 0.1) / mean_error(name, False) for name in names]
    assert len(names) == 13 and audit.ratio == pytest.approx(np.prod(ratios) ** (1 / 13))
    assert str(audit).count("gwo is biased") == audit.biased
