"""What a skilled user would write without monoopt: the L1 optimum, from each threshold's violating pairs.

OR-Tools clashes with highspy in one process, so each library is imported where it is used.
"""

import time

import numpy as np
from measuring import make_rows


def violating_pairs(lower, upper):
    """Positions (i, j) with lower[i] <= upper[j] on every criterion, by blocked comparisons."""
    pairs, columns = [], upper.T.copy()
    for start in range(0, len(lower), 256):
        block = lower[start : start + 256]
        below = block[:, :1] <= columns[0]
        for dim in range(1, len(columns)):
            below &= block[:, dim : dim + 1] <= columns[dim]
        tails, heads = np.divmod(np.flatnonzero(below), len(upper))
        pairs.append((tails + start, heads))
    return map(np.concatenate, zip(*pairs, strict=True))


def _network(tails, heads, n_high, n):
    """Unit arcs from the source n, through the pairs, to the sink n + 1."""
    high, low = np.arange(n_high), np.arange(n_high, n)
    return (
        np.concatenate([np.full(n_high, n), tails, low], dtype=np.int32),
        np.concatenate([high, heads, np.full(len(low), n + 1)], dtype=np.int32),
    )


def or_tools(tails, heads, n_high, n):
    from ortools.graph.python.max_flow import SimpleMaxFlow

    tails, heads = _network(tails, heads, n_high, n)
    flow = SimpleMaxFlow()
    flow.add_arcs_with_capacity(tails, heads, np.ones(len(tails), dtype=np.int64))
    flow.solve(n, n + 1)
    return flow.optimal_flow()


def scipy(tails, heads, n_high, n):
    from scipy.sparse import csgraph, csr_array

    tails, heads = _network(tails, heads, n_high, n)
    graph = csr_array((np.ones(len(tails), dtype=np.int32), (tails, heads)), shape=(n + 2, n + 2))
    return csgraph.maximum_flow(graph, n, n + 1).flow_value


def networkx(tails, heads, n_high, n):
    import networkx as nx

    graph = nx.DiGraph()
    graph.add_edges_from(np.column_stack(_network(tails, heads, n_high, n)).tolist(), capacity=1)
    return nx.maximum_flow_value(graph, n, n + 1)


def highs_all_pairs(tails, heads, n_high, n):
    from monoopt.solvers.lp import highs_model

    model = highs_model.new_model(np.where(np.arange(n) < n_high, -1, 1))
    highs_model.add_arcs(model, np.column_stack([tails, heads]).astype(np.int32))
    model.run()
    return n_high + round(model.getObjectiveValue())


def solve(cut, X, y):
    loss = 0
    for threshold in range(y.max()):
        high, low = X[y > threshold], X[y <= threshold]
        tails, heads = violating_pairs(high, low)
        loss += cut(tails, heads + len(high), len(high), len(y))
    return int(loss)


def timed(cut, n):
    """The optimum and the seconds for n rows, with the library loaded beforehand."""
    solve(cut, *make_rows(100))
    X, y = make_rows(n)
    started = time.perf_counter()
    return solve(cut, X, y), time.perf_counter() - started
