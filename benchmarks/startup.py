"""Start-up times and peak memory, each in a new process. It runs on Linux and macOS.

    python benchmarks/startup.py [OPTIMIZER ...]

A short run is 1,000 evaluations in 5 dimensions. "First" starts with an empty numba cache.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time

from tabulate import tabulate

OPTIMIZERS = ["auto", "gwo", "edsg-gwo", "ihs", "dda-hs", "abc", "cs"]
RUN = """
import metaheur as mh
def f(x): return ((x - 1) ** 2).sum(axis=-1)
mh.minimize(f, [(-5, 5)] * {dimension}, {name!r}, budget={budget}, seed=0, vectorized=True)
"""


def measure(arguments, cache):
    """The seconds, CPU seconds and peak megabytes of one Python process."""
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    environment = {**os.environ, **threads, "NUMBA_CACHE_DIR": cache}
    began = time.perf_counter()
    child = subprocess.Popen(
        [sys.executable, *arguments], env=environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"python {' '.join(arguments)} failed.")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime, megabytes


def least_time(arguments, cache, repeats):
    seconds, cpu_seconds, _ = min(measure(arguments, cache) for _ in range(repeats))
    return f"{seconds:.2f} ({cpu_seconds:.2f})"


def optimizer_row(name):
    def run(budget, dimension):
        return ["-c", RUN.format(name=name, budget=budget, dimension=dimension)]

    with tempfile.TemporaryDirectory() as cache:
        times = [least_time(run(1000, 5), cache, repeats) for repeats in (1, 3)]
        measure(run(100_000, 10), cache)  # A long run may compile further kernels.
        return [name, *times, *(measure(run(budget, 10), cache)[2] for budget in (10**5, 10**7))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("optimizers", nargs="*", default=OPTIMIZERS)
    names = parser.parse_args().optimizers
    commands = {
        "python, for scale": ["-c", "pass"],
        "import metaheur": ["-c", "import metaheur"],
        "metaheur list": ["-m", "metaheur", "list"],
    }
    with tempfile.TemporaryDirectory() as cache:
        rows = [(label, least_time(command, cache, 5)) for label, command in commands.items()]
    print(tabulate(rows, ["Command", "Seconds (CPU)"], "github"), end="\n\n", flush=True)
    columns = ["Optimizer", "First short run, s (CPU)", "Cached, s (CPU)"]
    columns += ["MB at 100,000 evaluations", "MB at 10 million"]
    print(tabulate(map(optimizer_row, names), columns, "github", ".0f"))


if __name__ == "__main__":
    main()
