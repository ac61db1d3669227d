import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from napari_pulseseg.imaging import assignment


def offers(seed):
    rng = np.random.default_rng(seed)
    matrix = rng.random((40, 30)) * (rng.random((40, 30)) < rng.choice([0.02, 0.06, 0.3]))
    return matrix, *np.nonzero(matrix)


def total(matrix, rows, columns):
    taken = assignment.assign(rows, columns, matrix[rows, columns])
    assert len(set(rows[taken])) == len(set(columns[taken])) == taken.sum()
    return matrix[rows, columns][taken].sum()


@pytest.mark.parametrize(("dense", "batch"), [(1000, 1000), (0, 1000), (3, 5)])
@pytest.mark.parametrize("seed", range(8))
def test_the_total_is_the_greatest(seed, dense, batch, monkeypatch):
    for name, value in {"_DENSE": dense, "_BATCH": batch, "_LARGEST": 1000}.items():
        monkeypatch.setattr(assignment, name, value)
    matrix, rows, columns = offers(seed)
    best = matrix[linear_sum_assignment(matrix, maximize=True)].sum()
    assert total(matrix, rows, columns) == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_a_web_that_is_solved_in_parts_is_nearly_as_good(seed, monkeypatch):
    monkeypatch.setattr(assignment, "_BATCH", 8)
    matrix, rows, columns = offers(seed)
    best = matrix[linear_sum_assignment(matrix, maximize=True)].sum()
    assert total(matrix, rows, columns) > 0.85 * best
