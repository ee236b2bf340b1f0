"""Each installed optimizer's centre bias and BBOB score. Needs ioh.

    python benchmarks/optimizer_table.py [NAME ...] [--audit-seeds 3] [--storage FILE]

The bias is `metaheur audit`'s ratio. The score is the share of the 51 targets 1e2 ... 1e-8 reached
on the 24 BBOB functions, instances 1 and 2, in 10 dimensions with 20,000 evaluations.
"""

import argparse

import metaheur as mh
from metaheur.engine.workers import open_executor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=mh.list_optimizers())
    parser.add_argument("--audit-seeds", type=int, default=3)
    parser.add_argument("--bbob-seeds", type=int, default=3)
    parser.add_argument("--workers", type=int, default=-1)
    parser.add_argument("--storage")
    arguments = parser.parse_args()
    problems = ["bbob:instance=1", "bbob:instance=2"]
    rows = []
    with open_executor(arguments.workers) as executor:
        shared = {"workers": executor or 1, "storage": arguments.storage}
        for name in arguments.names:
            audit = mh.audit(name, seeds=arguments.audit_seeds, **shared)
            bbob = mh.compare(
                name,
                problems,
                dimension=10,
                budget=20_000,
                seeds=arguments.bbob_seeds,
                tolerance=1e-8,
                **shared,
            )
            rows.append((bbob.scores[0], name, audit))
    print("| Optimizer | BBOB score | Bias ratio | Biased |\n|---|---:|---:|---|")
    for score, name, audit in sorted(rows, key=lambda row: -row[0]):
        print(f"| `{name}` | {score:.2f} | {audit.ratio:.3g} | {'yes' if audit.biased else 'no'} |")


if __name__ == "__main__":
    main()
