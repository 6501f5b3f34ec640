"""Kernel ridge regression on any subset of some rows, from one inverse."""

import numpy as np

from unghost.stats.estimate import Floats, Integers, Mask


class SubsetRidge:
    """Inverts `gram + 1 + penalty * I` once. The inverse for a subset is then that, less a term of low rank."""

    def __init__(self, gram: Floats, penalty: float) -> None:
        from scipy.linalg import get_lapack_funcs

        kernel = gram + 1  # the constant gives the model a bias
        kernel[np.diag_indices_from(kernel)] += penalty
        factorise, invert = get_lapack_funcs(("potrf", "potri"), (kernel,))
        factor, _ = factorise(kernel.T, overwrite_a=True)  # transposed, so that LAPACK needs no copy
        upper, _ = invert(factor, overwrite_c=True)
        self._inverse = np.add(upper, upper.T, order="C")
        np.fill_diagonal(self._inverse, upper.diagonal())

    def fit(self, kept: Mask, labels: Mask, groups: Integers) -> tuple[Floats, Floats]:
        """Dual coefficients learned from the kept rows, and each one's exact prediction had its group been left out.

        All the arrays cover every row. Both results are 0 for rows that are not kept, whose labels are not read.
        """
        targets = np.zeros(len(kept), dtype=self._inverse.dtype)
        predictions = np.zeros(len(kept))
        if not kept.any():
            return targets, predictions
        targets[kept] = labels[kept] - labels[kept].mean()
        correction = self._correction(np.flatnonzero(~kept))
        dual = (self._inverse @ targets - correction @ (targets @ correction)) * kept
        for members in _groups_by_size(np.flatnonzero(kept), groups):
            factors = correction[members]
            blocks = self._inverse[members[:, :, None], members[:, None, :]] - factors @ factors.transpose(0, 2, 1)
            predictions[members] = targets[members] - np.linalg.solve(blocks, dual[members][..., None])[..., 0]
        return dual, predictions

    def _correction(self, removed: Integers) -> Floats:
        """`[rows, removed]`. The inverse less this times its transpose is the inverse for the other rows."""
        from scipy.linalg import cholesky, solve_triangular

        lines = self._inverse[removed]
        factor = cholesky(lines[:, removed], lower=True, check_finite=False)
        return np.asarray(solve_triangular(factor, lines, lower=True, check_finite=False).T)


def _groups_by_size(rows: Integers, groups: Integers) -> list[Integers]:
    """For each size of group, the rows of all such groups, `[groups, size]`."""
    ordered = rows[np.argsort(groups[rows], kind="stable")]
    sizes = np.bincount(groups[ordered])[groups[ordered]]
    return [ordered[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
