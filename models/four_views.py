"""Teaches: one small repair as a graph, a linear program, its dual and an independent set.

    python models/four_views.py

Each view gives the same least loss. The six applicants are made up.
"""

import itertools

import networkx as nx
import pandas as pd
import pulp

import monoopt

table = pd.DataFrame(
    {"income": [1, 2, 3, 2, 4, 5], "savings": [1, 3, 2, 5, 4, 5], "approved": [0, 1, 0, 0, 1, 0]},
    index=["Ada", "Bo", "Cy", "Di", "Ed", "Flo"],
)
names = table.index
problem = monoopt.Problem(table[["income", "savings"]], table["approved"])
print("The solver's least loss:", problem.solve().loss)

# 1. The graph. An edge leads from an approved applicant to a refused one who is at least as good, so one of
# its two ends must change. Edges that share no end each need a change of their own.
conflicts = problem.violation_graph()
print("Violating pairs:", ", ".join(f"{names[a]}-{names[b]}" for a, b in sorted(conflicts.edges)))
matching = nx.max_weight_matching(conflicts.to_undirected())
print("Pairs that share no applicant:", len(matching))

# 2. The linear program. With two levels it has one variable for each row: is that row approved?
lp = problem.to_lp()
arcs = [tuple(arc) for arc in lp.arcs.tolist()]
primal = pulp.LpProblem("closure", pulp.LpMinimize)
z = [primal.add_variable(f"approved_{name}", 0, 1) for name in names]
primal += pulp.lpSum(cost * variable for cost, variable in zip(lp.cost.tolist(), z, strict=True))
for lower, upper in arcs:
    primal += z[lower] <= z[upper]
primal.solve(pulp.HiGHS(msg=False))
print("The LP's minimum:", lp_minimum := round(lp.constant + pulp.value(primal.objective)))
print("Its solution is whole, though nothing asked for that:", [abs(each.value()) for each in z])

# 3. The dual. A row that gains by approval sends that gain up the arcs, to rows that lose by it. No labeling
# can gain more than what is left unsent, so the greatest flow gives a lower bound on the loss.
network = nx.DiGraph(arcs)
for row, cost in enumerate(lp.cost.tolist()):
    network.add_edge(*(("source", row) if cost < 0 else (row, "sink")), capacity=abs(cost))
unsent = -lp.cost[lp.cost < 0].sum() - nx.maximum_flow_value(network, "source", "sink")
print("The dual's bound:", dual_bound := lp.constant - unsent)

# 4. The independent set. The rows that keep their label hold no violating pair, and the others change.
groups = (rows for size in range(len(names), 0, -1) for rows in itertools.combinations(conflicts, size))
kept = next(rows for rows in groups if not conflicts.subgraph(rows).edges)
print("A largest independent set:", ", ".join(names[list(kept)]))
print("Rows outside it:", outside := len(names) - len(kept))
