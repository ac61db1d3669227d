"""Pairing rows with columns so that the total score is greatest."""

import numpy as np
from scipy import optimize, sparse
from scipy.sparse.csgraph import connected_components, min_weight_full_bipartite_matching

from .compiled import Floats, Integers, Mask
from .progress import checkpoint

_DENSE = 300  # offers: up to here a full matrix is quicker to set up than a sparse one
_BATCH, _LARGEST = 1000, 5  # offers, and batches: the time grows with the square of their number


def assign(rows: Integers, columns: Integers, scores: Floats) -> Mask:
    """Tell which offers are taken. Each is a distinct pair with a positive score.

    A web of more than some thousand rivals is solved in parts, in the order of its columns.
    """
    taken = (np.bincount(rows)[rows] == 1) & (np.bincount(columns)[columns] == 1)
    contested, free = np.flatnonzero(~taken), np.ones(rows.max(initial=0) + 1, bool)
    for batch in _batches(rows[contested], columns[contested]):
        checkpoint()
        if len(offers := contested[batch][free[rows[contested[batch]]]]):
            row, column = (np.unique(a[offers], return_inverse=True)[1] for a in (rows, columns))
            solve = _solve_dense if len(offers) <= _DENSE else _solve_sparse
            taken[offers] = won = solve(row, column, scores[offers])[row] == column
            free[rows[offers[won]]] = False
    return np.asarray(taken)


def _batches(rows: Integers, columns: Integers) -> list[Integers]:
    """Group offers so that rivals stay together, and a column's always do."""
    if len(rows) <= _BATCH:
        return [np.arange(len(rows))]
    count = rows.max() + 1
    size = count + columns.max() + 1
    graph = sparse.coo_array((np.ones(len(rows)), (rows, count + columns)), (size, size))
    web = connected_components(graph, directed=False)[1][rows].astype(np.int64)
    order = np.lexsort((columns, web))
    web, column = web[order], (web * size + columns)[order]
    first = np.searchsorted(web, web)
    part = (np.searchsorted(column, column) - first) // (_LARGEST * _BATCH)
    return np.split(order, np.flatnonzero(np.diff(first // _BATCH) | np.diff(part)) + 1)


def _solve_dense(rows: Integers, columns: Integers, scores: Floats) -> Integers:
    matrix = np.zeros((rows.max() + 1, max(rows.max(), columns.max()) + 1))
    matrix[rows, columns] = scores
    return np.asarray(optimize.linear_sum_assignment(matrix, maximize=True)[1])


def _solve_sparse(rows: Integers, columns: Integers, scores: Floats) -> Integers:
    # Each row may stay alone, which scores 1, so a pair scores 1 more. The solver can cycle on
    # rounding errors, and whole numbers have none.
    alone, count, unit = np.arange(rows.max() + 1), columns.max() + 1, 2**20
    weights = np.r_[np.ceil(scores / scores.max() * unit) + 1, np.ones(len(alone))]
    choices = sparse.csr_array((weights, (np.r_[rows, alone], np.r_[columns, count + alone])))
    return np.asarray(min_weight_full_bipartite_matching(choices, maximize=True)[1])
