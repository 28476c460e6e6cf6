"""Teaches: adding constraints of your own to the PuLP model.

    python models/extend_with_pulp.py

The loans are made up, by make_loans.py.
"""

from pathlib import Path

import pandas as pd
import pulp

import monoopt

loans = pd.read_csv(Path(__file__).with_name("loans.csv"))
loans["debt"] = loans["debt"].str.removesuffix("%").astype(int)
loans["collateral"] = pd.Categorical(loans["collateral"], ["none", "partial", "full"], ordered=True)
problem = monoopt.Problem(
    loans[["income", "debt", "arrears", "collateral"]],
    loans["rating"],
    levels=["D", "C", "B", "A"],
    decreasing=["debt", "arrears"],
)
print("Least loss without further rules:", problem.solve().loss)

model = problem.to_pulp()

# The two regions share the changes evenly, give or take one.
north, south = (
    pulp.lpSum(model.changed(row) for row in loans.index[loans["region"] == region])
    for region in ("north", "south")
)
model += north - south <= 1
model += south - north <= 1

# At most 15% of all exposure is rated A.
rated_a = pulp.lpSum(exposure * model.has_level(row, "A") for row, exposure in loans["exposure"].items())
model += 100 * rated_a <= 15 * int(loans["exposure"].sum())

model.solve(pulp.HiGHS(msg=False, gapRel=0))
result = model.result()  # checked to be monotone, with its loss recomputed
print("Least loss with them:", result.loss)
print("Changes by region:", loans["region"][result.changed].value_counts().sort_index().to_dict())
print(f"Exposure rated A: {loans['exposure'][result.labels == 'A'].sum() / loans['exposure'].sum():.1%}")
