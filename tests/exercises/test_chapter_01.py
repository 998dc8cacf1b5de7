"""Right answers and slips for chapter 01's checkers."""

import numpy as np
from answers import answers_test
from scipy import linalg
from sklearn.decomposition import PCA


def rank_by_loop(variances, share):
    held = 0
    for count, variance in enumerate(variances, 1):
        held += variance
        if held >= share * sum(variances):
            return count


def by_eigh(values_part, vectors_part, side=lambda centred: centred):
    def answer(centred, rank):
        values, vectors = np.linalg.eigh(side(centred) @ side(centred).T)
        return values[values_part][:rank], vectors[vectors_part][:, :rank]

    return answer


REVERSED, AS_IS = np.s_[..., ::-1], np.s_[:]
eigenpairs = by_eigh(REVERSED, REVERSED)


def eigenpairs_by_sorting(centred, rank):
    values, vectors = np.linalg.eig(np.inner(centred, centred))
    order = np.argsort(-values.real)[:rank]
    return [values.real[order], -vectors.real[:, order]]


def rising_subset(centred, rank):
    return linalg.eigh(centred @ centred.T, subset_by_index=(len(centred) - rank, len(centred) - 1))


def through_gram(length=lambda basis, values: np.sqrt(values), less=1, centre=True):
    def answer(faces, rank):
        centred = faces - centre * faces.mean(axis=0)
        values, vectors = eigenpairs(centred, rank)
        basis = centred.T @ vectors
        return faces.mean(axis=0), basis / length(basis, values), values / (len(faces) - less)

    return answer


def by_scikit_learn(faces, rank):
    pca = PCA(rank).fit(faces)
    return pca.mean_, pca.components_.T, pca.explained_variance_


def basis_as_rows(faces, rank):
    mean, basis, variances = through_gram()(faces, rank)
    return mean, basis.T, variances


RIGHT = {
    "rank_for": [
        rank_by_loop,
        lambda v, share: np.argmax(np.cumsum(v) / np.sum(v) >= share) + 1,
        lambda v, share: 1 + np.sum(np.cumsum(v / v.sum()) < share),
    ],
    "strangeness": [
        lambda x, v: np.mean(x**2 / v),
        lambda x, v: x @ np.linalg.inv(np.diag(v)) @ x / len(x),
        lambda x, v: np.linalg.norm(x / np.sqrt(v)) ** 2 / x.size,
    ],
    "gram_eigenpairs": [
        eigenpairs,
        eigenpairs_by_sorting,
        lambda centred, rank: tuple(np.flip(part, -1) for part in rising_subset(centred, rank)),
    ],
    "fit_face_space": [
        through_gram(),
        through_gram(lambda basis, values: -np.linalg.norm(basis, axis=0)),
        by_scikit_learn,
    ],
    "face_coefficients": [
        lambda face, mean, basis: basis.T @ (face - mean),
        lambda face, mean, basis: [column @ face - column @ mean for column in basis.T],
        lambda face, mean, basis: np.linalg.lstsq(basis, face - mean)[0],
    ],
    "rebuild_face": [
        lambda x, mean, basis: basis[:, : len(x)] @ x + mean,
        lambda x, mean, basis: sum((a * column for a, column in zip(x, basis.T)), mean),
        lambda x, mean, basis: mean + basis @ np.pad(x, (0, basis.shape[1] - len(x))),
    ],
    "denoise_face": [
        lambda n, m, b: m + b @ b.T @ (n - m),
        lambda n, m, b: m + b @ np.linalg.lstsq(b, n - m)[0],
        lambda n, m, b: sum((column @ (n - m) * column for column in b.T), m),
    ],
}
SLIPS = {
    "rank_for": [
        (lambda v, share: np.argmax(v.cumsum() / v.sum() >= share), "too few"),
        (lambda v, share: np.argmax(v.cumsum() / v.sum() > share) + 1, "exactly is enough"),
        (lambda v, share: np.argmax(v.cumsum() >= share) + 1, "Divide by the total"),
    ],
    "strangeness": [
        (lambda x, v: np.sum(x**2 / v), "Take the mean"),
        (lambda x, v: np.mean((x / v) ** 2), "already squared"),
        (lambda x, v: np.mean(x**2 * v), "Divide"),
    ],
    "gram_eigenpairs": [
        (by_eigh(AS_IS, AS_IS), "smallest"),
        (rising_subset, "rising order"),
        (by_eigh(REVERSED, REVERSED, np.transpose), "Gram matrix is"),
        (by_eigh(REVERSED, np.s_[::-1]), "reverses the rows"),
        (by_eigh(REVERSED, AS_IS), "not their vectors"),
        (lambda centred, rank: eigenpairs(centred, rank)[::-1], "wrong order"),
    ],
    "fit_face_space": [
        (through_gram(centre=False), "Subtract the mean"),
        (through_gram(lambda basis, values: 1), "length one"),
        (through_gram(lambda basis, values: values), "divided by γ"),
        (through_gram(lambda basis, values: np.sqrt(values / 11)), "divided by √λ"),
        (through_gram(lambda basis, values: np.linalg.norm(basis)), "axis=0"),
        (through_gram(less=0), "divided by n."),
        (through_gram(less=11), "still the eigenvalues"),
        (basis_as_rows, "for result 2 of 3"),
    ],
    "face_coefficients": [
        (lambda face, mean, basis: basis.T @ face, "mean face"),
        (lambda face, mean, basis: basis @ basis.T @ (face - mean), "Stop at X"),
        (lambda face, mean, basis: np.linalg.lstsq(basis, face - mean), "Item [0]"),
    ],
    "rebuild_face": [
        (lambda x, mean, basis: basis[:, : len(x)] @ x, "Add the mean"),
        (lambda x, mean, basis: basis[:, -len(x) :] @ x + mean, "the last"),
        (lambda x, mean, basis: np.clip(basis[:, : len(x)] @ x + mean, 0, 1), "not clip"),
        (lambda x, mean, basis: basis @ x + mean, "ValueError"),
    ],
    "denoise_face": [
        (lambda n, m, b: m + b @ b.T @ n, "Not mended yet"),
        (lambda n, m, b: b @ b.T @ n, "altogether"),
        (lambda n, m, b: b @ b.T @ (n - m), "BX alone"),
    ],
}
test_answers = answers_test("01", RIGHT, SLIPS)
