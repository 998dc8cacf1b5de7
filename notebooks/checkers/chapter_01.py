"""The exercises of chapter 01: eigenfaces through the Gram matrix."""

import numpy as np

from fhlib.exercises.judging import Exercise
from fhlib.images import Array

FACES, PIXELS = 12, 40
"""Few enough that an answer which forms the covariance matrix is still judged at once."""
Space = tuple[Array, Array, Array]


def variances_and_share(rng: np.random.Generator) -> tuple[Array, float]:
    # Sums of these are exact. The trials ask for shares that are reached exactly, and passed.
    variances = np.array([16.0, 8, 4, 2, 1, 1]) * 2 ** rng.integers(4)
    return variances, float(rng.choice([0.75, 0.9, 0.875]))


def rank_for(variances: Array, share: float) -> int:
    return int(np.searchsorted(variances.cumsum(), share * variances.sum())) + 1


def index_for(variances: Array, share: float) -> int:
    return rank_for(variances, share) - 1


def rank_beyond(variances: Array, share: float) -> int:
    return int(np.searchsorted(variances.cumsum(), share * variances.sum(), "right")) + 1


def rank_for_an_amount(variances: Array, share: float) -> int:
    return rank_for(variances, share / variances.sum())


def coefficients_and_variances(rng: np.random.Generator) -> tuple[Array, Array]:
    return rng.normal(size=100), rng.uniform(0.2, 3, 100)


def strangeness(coefficients: Array, variances: Array) -> float:
    return np.mean(coefficients**2 / variances)


def summed_strangeness(coefficients: Array, variances: Array) -> float:
    return len(variances) * strangeness(coefficients, variances)


def variances_squared(coefficients: Array, variances: Array) -> float:
    return strangeness(coefficients, variances**2)


def times_variances(coefficients: Array, variances: Array) -> float:
    return strangeness(coefficients, 1 / variances)


def faces_and_rank(rng: np.random.Generator) -> tuple[Array, int]:
    return rng.random((FACES, PIXELS)), int(rng.integers(3, 8))


def centred_and_rank(rng: np.random.Generator) -> tuple[Array, int]:
    faces, rank = faces_and_rank(rng)
    return faces - faces.mean(axis=0), rank


def gram_eigenpairs(centred: Array, rank: int) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(centred @ centred.T)
    return values[::-1][:rank], vectors[:, ::-1][:, :rank].copy()


def smallest_eigenpairs(centred: Array, rank: int) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(centred @ centred.T)
    return values[:rank], vectors[:, :rank]


def rising_eigenpairs(centred: Array, rank: int) -> tuple[Array, Array]:
    values, vectors = gram_eigenpairs(centred, rank)
    return values[::-1], vectors[:, ::-1]


def rows_reversed(centred: Array, rank: int) -> tuple[Array, Array]:
    return gram_eigenpairs(centred, rank)[0], smallest_eigenpairs(centred, rank)[1][::-1]


def only_values_reversed(centred: Array, rank: int) -> tuple[Array, Array]:
    return gram_eigenpairs(centred, rank)[0], smallest_eigenpairs(centred, rank)[1]


def covariance_eigenpairs(centred: Array, rank: int) -> tuple[Array, Array]:
    values, vectors = np.linalg.eigh(centred.T @ centred)
    return values[::-1][:rank], vectors[:, ::-1][:, :rank]


def without_signs(result: tuple[Array, ...], *inputs: object) -> tuple[Array, ...]:
    """Make the largest entry of each eigenvector positive, since either sign is right."""

    def signed(vectors: Array) -> Array:
        return vectors * np.sign(np.take_along_axis(vectors, abs(vectors).argmax(0)[None], 0))

    return tuple(signed(part) if part.ndim == 2 else part for part in result)


def _space_about(mean: Array, faces: Array, rank: int) -> Space:
    centred = faces - mean
    values, vectors = gram_eigenpairs(centred, rank)
    basis = (vectors.T @ centred).T / np.sqrt(values)
    return faces.mean(axis=0), basis, values / (len(faces) - 1)


def fit_face_space(faces: Array, rank: int) -> Space:
    return _space_about(faces.mean(axis=0), faces, rank)


def uncentred_space(faces: Array, rank: int) -> Space:
    return _space_about(np.zeros(PIXELS), faces, rank)


def unscaled_basis(faces: Array, rank: int) -> Space:
    mean, basis, variances = fit_face_space(faces, rank)
    return mean, basis * np.sqrt((FACES - 1) * variances), variances


def basis_over_eigenvalues(faces: Array, rank: int) -> Space:
    mean, basis, variances = fit_face_space(faces, rank)
    return mean, basis / np.sqrt((FACES - 1) * variances), variances


def basis_over_deviations(faces: Array, rank: int) -> Space:
    mean, basis, variances = fit_face_space(faces, rank)
    return mean, basis * np.sqrt(FACES - 1), variances


def basis_over_one_norm(faces: Array, rank: int) -> Space:
    mean, basis, variances = unscaled_basis(faces, rank)
    return mean, basis / np.linalg.norm(basis), variances


def eigenvalues_as_variances(faces: Array, rank: int) -> Space:
    mean, basis, variances = fit_face_space(faces, rank)
    return mean, basis, variances * (FACES - 1)


def variances_over_n(faces: Array, rank: int) -> Space:
    mean, basis, variances = fit_face_space(faces, rank)
    return mean, basis, variances * (FACES - 1) / FACES


def face_mean_and_basis(rng: np.random.Generator) -> Space:
    return rng.random(PIXELS), rng.random(PIXELS), np.linalg.qr(rng.normal(size=(PIXELS, 6)))[0]


def face_coefficients(face: Array, mean: Array, basis: Array) -> Array:
    return (face - mean) @ basis


def uncentred_coefficients(face: Array, mean: Array, basis: Array) -> Array:
    return face @ basis


def projected_face(face: Array, mean: Array, basis: Array) -> Array:
    return basis @ face_coefficients(face, mean, basis)


def coefficients_mean_and_basis(rng: np.random.Generator) -> Space:
    count = rng.integers(2, 6)
    _, mean, basis = face_mean_and_basis(rng)
    return rng.normal(size=count), mean, basis


def rebuild_face(coefficients: Array, mean: Array, basis: Array) -> Array:
    return basis[:, : len(coefficients)] @ coefficients + mean


def mean_left_out(coefficients: Array, mean: Array, basis: Array) -> Array:
    return rebuild_face(coefficients, 0 * mean, basis)


def last_eigenfaces(coefficients: Array, mean: Array, basis: Array) -> Array:
    return rebuild_face(coefficients, mean, basis[:, -len(coefficients) :])


def clipped_face(coefficients: Array, mean: Array, basis: Array) -> Array:
    return rebuild_face(coefficients, mean, basis).clip(0, 1)


def denoise_face(noisy: Array, mean: Array, basis: Array) -> Array:
    return projected_face(noisy, mean, basis) + mean


def denoised_uncentred(noisy: Array, mean: Array, basis: Array) -> Array:
    return basis @ uncentred_coefficients(noisy, mean, basis) + mean


def denoised_without_mean(noisy: Array, mean: Array, basis: Array) -> Array:
    return denoise_face(noisy, 0 * mean, basis)


EXERCISES: dict[str, Exercise] = {
    "rank_for": Exercise(
        variances_and_share,
        rank_for,
        {
            "One too few: an index starts at 0, but a count starts at 1.": index_for,
            "Sometimes one too many. Reaching the share exactly is enough.": rank_beyond,
            "The share is a fraction of the total. Divide by the total.": rank_for_an_amount,
        },
        "For variances 5, 3, 2 and a share of 0.8, the answer is 2.",
        trials=8,
    ),
    "strangeness": Exercise(
        coefficients_and_variances,
        strangeness,
        {
            "Take the mean, so that 1 is typical at any rank.": summed_strangeness,
            "The variances are already squared.": variances_squared,
            "Divide by the variances: a large one makes a step usual.": times_variances,
        },
        "For coefficients 2, −3 and variances 4, 3, the answer is (1 + 3) / 2.",
    ),
    "gram_eigenpairs": Exercise(
        centred_and_rank,
        gram_eigenpairs,
        {
            "Those are the smallest eigenvalues: eigh puts them first.": smallest_eigenpairs,
            "Those are the right pairs, in rising order. Put the largest first.": rising_eigenpairs,
            "That reverses the rows. The eigenvectors are the columns: [:, ::-1].": rows_reversed,
            "The values are reversed, but not their vectors.": only_values_reversed,
            "That decomposes FᵀF, with a row for each pixel. The Gram matrix is FFᵀ.": (
                covariance_eigenpairs
            ),
        },
        "Each column g of vectors has length one, and FFᵀg = γg for its own value γ.",
        points=2,
        canonical=without_signs,
        library=("eigenfaces",),
    ),
    "fit_face_space": Exercise(
        faces_and_rank,
        fit_face_space,
        {
            "Subtract the mean from the faces before decomposing them.": uncentred_space,
            "The directions are right. Divide each by √γ, to give it length one.": unscaled_basis,
            "The directions are right, but divided by γ. Their length was √γ.": (
                basis_over_eigenvalues
            ),
            "The directions are right, but divided by √λ. Their length was √γ.": (
                basis_over_deviations
            ),
            "That divides by the norm of the whole matrix. Each column needs its own: axis=0.": (
                basis_over_one_norm
            ),
            "The variances are still the eigenvalues γ. Divide them by n − 1.": (
                eigenvalues_as_variances
            ),
            "The variances are divided by n. This chapter divides by n − 1.": variances_over_n,
        },
        "Try it on the three tiny faces of the worked example, and compare step by step.",
        points=3,
        canonical=without_signs,
        library=("eigenfaces", "fit_eigenfaces"),
    ),
    "face_coefficients": Exercise(
        face_mean_and_basis,
        face_coefficients,
        {
            "Subtract the mean face before projecting.": uncentred_coefficients,
            "That is BX, a picture again. Stop at X.": projected_face,
        },
        "Coefficient i is the dot product of column i of B with the face minus the mean.",
        library=("Eigenfaces.project",),
    ),
    "rebuild_face": Exercise(
        coefficients_mean_and_basis,
        rebuild_face,
        {
            "Add the mean face back.": mean_left_out,
            "Those are the last eigenfaces. The coefficients belong to the first.": last_eigenfaces,
            "Do not clip here. That is left to whoever shows the picture.": clipped_face,
        },
        "With two coefficients, it is mean + X[0] * basis[:, 0] + X[1] * basis[:, 1].",
        library=("Eigenfaces.reconstruct",),
    ),
    "denoise_face": Exercise(
        face_mean_and_basis,
        denoise_face,
        {
            "That leaves μ out altogether. The model is BX + μ.": denoised_without_mean,
            "That is BX alone. The model is BX + μ.": projected_face,
        },
        "A face that the model can draw should come back unchanged. Try the simplest one.",
        library=("eigenfaces",),
        bug=denoised_uncentred,
    ),
}
