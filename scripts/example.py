"""Set up, then relabel the loan example into out/: python3 scripts/example.py."""

import sys

from environment import ROOT, run, set_up

if __name__ == "__main__":
    set_up()
    (ROOT / "out").mkdir(exist_ok=True)
    outputs = ("-o", "out/loans.csv", "--report", "out/loans.html")
    sys.exit(run("monoopt", "relabel", "models/loans.toml", *outputs))
