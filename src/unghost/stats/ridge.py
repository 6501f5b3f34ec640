"""Kernel ridge regression, with each row's exact prediction had its group been left out."""

import numpy as np

from unghost.stats.estimate import Floats, Integers, Mask


def lower_gram(features: Floats) -> Floats:
    """The lower triangle of `features @ features.T`, over the number of features. The rest is 0."""
    from scipy.linalg import get_blas_funcs

    multiply = get_blas_funcs("syrk", (features,))
    upper = multiply(1 / features.shape[1], features.T, trans=True)  # transposed, so that BLAS needs no copy
    return np.asarray(upper.T)


def ridge(gram: Floats, labels: Mask, groups: Integers, penalty: float) -> tuple[Floats, Floats]:
    """Dual coefficients for the centred labels, and the held-out predictions. Only the lower half of `gram` is read."""
    if not len(labels):
        return np.zeros(0, gram.dtype), np.zeros(0)
    root = _root_of_inverse(gram, penalty)
    targets = (labels - labels.mean()).astype(gram.dtype)
    dual = root @ (targets @ root)
    predictions = np.empty(len(labels))
    for members in _groups_by_size(groups):
        lines = root[members]
        blocks = lines @ lines.transpose(0, 2, 1)
        predictions[members] = targets[members] - np.linalg.solve(blocks, dual[members][..., None])[..., 0]
    return dual, predictions


def _root_of_inverse(gram: Floats, penalty: float) -> Floats:
    """This times its transpose is the inverse of `gram + 1 + penalty * I`."""
    from scipy.linalg import get_lapack_funcs

    kernel = gram + 1  # the constant gives the model a bias
    kernel[np.diag_indices_from(kernel)] += penalty
    factorise, invert = get_lapack_funcs(("potrf", "trtri"), (kernel,))
    factor, _ = factorise(kernel.T, overwrite_a=True)  # transposed, so that LAPACK needs no copy
    root, _ = invert(factor, overwrite_c=True)
    return np.asarray(root)


def _groups_by_size(groups: Integers) -> list[Integers]:
    """For each size of group, the rows of all such groups, `[groups, size]`."""
    ordered = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[ordered]]
    return [ordered[sizes == size].reshape(-1, size) for size in np.unique(sizes)]
