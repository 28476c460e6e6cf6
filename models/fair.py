"""Teaches: a loss of your own, a budget and a rule of fairness, from the solve through a sweep to the proof.

    python models/fair.py

It states the same problem as fair.toml. The loans are made up, by make_loans.py.
"""

import json
from pathlib import Path

import pandas as pd

import monoopt


def loss(observed, new):
    """The steps squared. A move up is the riskier correction, so it costs twice as much."""
    return (new - observed) ** 2 * (2 if new > observed else 1)


loans = pd.read_csv(Path(__file__).with_name("loans.csv"), index_col="loan")
loans["debt"] = loans["debt"].str.removesuffix("%").astype(int)
loans["collateral"] = pd.Categorical(loans["collateral"], ["none", "partial", "full"], ordered=True)
problem = monoopt.Problem(
    loans[["income", "debt", "arrears", "collateral"]],
    loans["rating"],
    loss,
    levels=["D", "C", "B", "A"],
    decreasing=["debt", "arrears"],
    constraints=[
        monoopt.MaxChanges(60, name="budget"),
        monoopt.Parity(loans["region"], "B", at_most=0.005, name="regions"),
    ],
)

result = problem.solve()
print(f"Least loss: {result.loss}, with {result.changed.sum()} changes. Slack: {result.slack}")
print(
    "Share rated B or A:", result.labels.isin(["B", "A"]).groupby(loans["region"]).mean().round(3).to_dict()
)

changes = problem.explain(result)
print(f"{changes['forced'].sum()} of the {len(changes)} changes are made by every optimum.")

print("\nWhat the rule of fairness costs:")
print(problem.sweep("regions", at_most=[0, 0.005, 0.01, 0.05]).to_string(index=False))

stored = json.dumps(problem.certificate(result))
proof = monoopt.verify(problem, json.loads(stored))
print(f"\nChecked without a solver: no loss is below {proof.bound}. Optimal: {proof.optimal}")
