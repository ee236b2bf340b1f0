"""`python -m fuzzyrule`."""

from fuzzyrule.cli import main

raise SystemExit(main())
