"""`python -m metaheur`."""

from metaheur.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
