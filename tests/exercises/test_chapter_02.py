"""Right answers and slips for chapter 02's checkers."""

import numpy as np
from answers import answers_test
from numpy.linalg import inv, lstsq, pinv, solve
from scipy import linalg

from fhlib import downsample, psnr
from fhlib.images import GREY


def choosing(summary=np.mean, clip=(0, 1), pick=max, unit=1):
    def answer(solver, low, truth, options):
        def quality(variance):
            return summary(psnr(truth, solver(low, variance=variance * unit).clip(*clip)))

        return pick(options, key=quality)

    return answer


def totals_face_by_face(solver, low, truth, options):
    totals = np.zeros(len(options))
    for small, large in zip(low, truth):
        for index, option in enumerate(options):
            error = np.clip(solver(small, variance=option), 0, 1) - large
            totals[index] -= 10 * np.log10(np.mean(error**2))
    return totals


def by_sorting(solver, low, truth, options):
    results = [solver(low[:, None], variance=option)[:, 0].clip(0, 1) for option in options]
    return sorted(zip([psnr(truth, result).mean() for result in results], options))[-1][1]


def system_by_matrix(mean, basis, low):
    camera = np.kron(np.eye(32), np.ones(4) / 4), np.kron(np.eye(24), np.ones(4) / 4)
    shrunk = np.einsum("ai,rij,bj->abr", camera[0], basis, camera[1], optimize=True)
    return shrunk.reshape(768, -1), (low - camera[0] @ mean @ camera[1].T).reshape(-1)


def offset(mean, low):
    return (low - downsample(mean)).ravel()


def stacked_least_squares(c, variances, y, noise):
    tall = np.vstack([c, np.diag(np.sqrt(noise / variances))])
    return lstsq(tall, np.pad(y, (0, len(variances))))


def split(c, qr=linalg.qr):
    q, r = qr(c.T)
    return q[:, : len(c)], q[:, len(c) :], r[: len(c)]


def split_by_cholesky(c):
    r1 = linalg.cholesky(c @ c.T)
    return c.T @ inv(r1), linalg.null_space(c), r1


def by_qr(side=np.transpose, sign=-1, power=-1):
    def answer(c, variances, y):
        q1, q2, r1 = split(c)
        seen, weighted = q1 @ solve(side(r1), y), q2.T * variances**power
        return seen + sign * q2 @ solve(weighted @ q2, weighted @ seen)

    return answer


def by_multipliers(c, variances, y):
    system = np.block([[np.diag(1 / variances), c.T], [c, np.zeros((len(y), len(y)))]])
    return solve(system, np.pad(y, (len(variances), 0)))[: len(variances)]


def one_by_one(parts, space, lows, noise, *, turn=np.transpose, add_mean=True):
    mean, basis, variances = space
    pictures = mean.reshape(128, 96), turn(basis).reshape(-1, 128, 96)
    systems = [parts.shrunk_system(*pictures, low) for low in lows]
    solved = [parts.soft_solution(C, variances, y, noise) for C, y in systems]
    return [(basis @ x + add_mean * mean).reshape(128, 96) for x in solved]


def by_gain(parts, space, lows, noise, *, centre=True):
    mean, basis, variances = space
    C, minus_mean = parts.shrunk_system(
        mean.reshape(128, 96), basis.T.reshape(-1, 128, 96), 0 * lows[0]
    )
    y = lows.reshape(-1, 768) + centre * minus_mean
    gain = parts.gain_matrix(C, variances, noise_variance=noise)
    return (np.einsum("pr,rm,nm->np", basis, gain, y, optimize=True) + mean).reshape(-1, 128, 96)


def without_parts(parts, space, lows, noise):
    mean, basis, variances = space
    C = downsample(basis.T.reshape(-1, 128, 96)).reshape(-1, 768).T
    y = (lows - downsample(mean.reshape(128, 96))).reshape(-1, 768).T
    return ((basis @ solve(C.T @ C + np.diag(noise / variances), C.T @ y)).T + mean).reshape(
        -1, 128, 96
    )


def stacked(C, y, diagonal):
    return lstsq(np.vstack([C, np.diag(diagonal)]), np.append(y, 0 * diagonal))[0]


RIGHT = {
    "data_error": [
        lambda high, low: 255 * np.abs(downsample(high) - low).max(),
        lambda high, low: np.linalg.norm(offset(high, low), np.inf) / GREY,
        lambda high, low: max(abs(255 * miss) for miss in offset(high, low)),
    ],
    "best_variance": [
        choosing(),
        lambda *inputs: inputs[3][totals_face_by_face(*inputs).argmax()],
        by_sorting,
    ],
    "shrunk_system": [
        lambda mean, b, low: (downsample(b).reshape(len(b), -1).T, offset(mean, low)),
        lambda mean, b, low: [np.stack([downsample(e).ravel() for e in b], 1), offset(mean, low)],
        system_by_matrix,
    ],
    "soft_solution": [
        lambda c, v, y, noise: inv(c.T @ c + noise * inv(np.diag(v))) @ c.T @ y,
        lambda c, v, y, noise: v * (c.T @ solve(c * v @ c.T + noise * np.eye(len(y)), y)),
        lambda *inputs: stacked_least_squares(*inputs)[0],
    ],
    "split_by_qr": [
        split,
        lambda c: [-part for part in split(c, lambda a: np.linalg.qr(a, "complete"))],
        split_by_cholesky,
    ],
    "hard_solution": [
        by_qr(),
        by_multipliers,
        lambda c, v, y: np.sqrt(v) * (pinv(c * np.sqrt(v)) @ y),
    ],
    "gain_matrix": [
        lambda C, v, s: np.diag(v) @ C.T @ inv(C @ np.diag(v) @ C.T + s * np.eye(len(C))),
        lambda C, v, s: solve(C.T @ C + np.diag(s / v), C.T),
        lambda C, v, s: (
            (v**0.5)[:, None] * pinv(np.hstack([C * v**0.5, s**0.5 * np.eye(len(C))]))[: len(v)]
        ),
    ],
    "global_faces": [one_by_one, by_gain, without_parts],
    "ridge_coefficients": [
        lambda C, v, y, s: stacked(C, y, np.sqrt(s / v)),
        lambda C, v, y, s: stacked(C * v**0.5, y, np.full(len(v), s**0.5)) * v**0.5,
        lambda C, v, y, s: solve(C.T @ C + np.diag(s / v), C.T @ y),
    ],
}
SLIPS = {
    "data_error": [
        (lambda high, low: abs(offset(high, low)).max(), "255"),
        (lambda high, low: 255 * abs(offset(high, low)).mean(), "not the mean"),
        (lambda high, low: 255 * offset(high, low).max(), "absolute"),
        (lambda high, low: -255 * offset(high, low).min(), "absolute"),
        (lambda high, low: GREY * abs(offset(high, low)).max(), "constant factor"),
    ],
    "best_variance": [
        (choosing(pick=min), "worst"),
        (choosing(np.max, clip=(-9, 9)), "one face only"),
        (choosing(np.max), "one face only"),
        (choosing(lambda qualities: qualities[-1]), "last face"),
        (choosing(clip=(-9, 9)), "Clip"),
        (choosing(lambda qualities: -np.mean(10 ** (-qualities / 10))), "for each face"),
        (choosing(unit=GREY**2), "unchanged"),
        (lambda *inputs: totals_face_by_face(*inputs).argmax(), "index"),
        (lambda *inputs: totals_face_by_face(*inputs).max() / 3, "best PSNR"),
    ],
    "shrunk_system": [
        (lambda mean, b, low: (downsample(b).reshape(5, -1).T, low.ravel()), "shrunk mean"),
        (lambda mean, b, low: (downsample(b).reshape(-1, 5), offset(mean, low)), "mixes"),
        (lambda mean, b, low: (downsample(b).T.reshape(-1, 5), offset(mean, low)), "Flatten"),
        (lambda mean, b, low: (downsample(b).reshape(5, -1), offset(mean, low)), "transposed"),
    ],
    "soft_solution": [
        (lambda c, v, y, noise: solve(c.T @ c + noise * np.diag(v), c.T @ y), "inverse"),
        (lambda c, v, y, noise: solve(c.T @ c + np.diag(noise**2 / v), c.T @ y), "not square"),
        (lambda c, v, y, noise: solve(c.T @ c + np.diag(1 / v), c.T @ y), "no effect"),
        (lambda c, v, y, noise: solve(c.T @ c + noise / v, c.T @ y), "np.diag"),
        (lambda c, v, y, noise: stacked_least_squares(c, v, y, noise * GREY**2)[0], "GREY"),
        (stacked_least_squares, "Item [0]"),
    ],
    "split_by_qr": [
        (lambda c: split(c, np.linalg.qr), "complete"),
        (lambda c: split(c, lambda a: linalg.qr(a.T)), "Decompose C.T"),
        (lambda c: (*split(c)[:2], linalg.qr(c.T)[1]), "(5, 5) for R1"),
        (lambda c: (*split(c)[:2], split(c)[2].T), "upper triangular"),
        (lambda c: split(c, lambda a: (linalg.qr(a)[0].T, linalg.qr(a)[1])), "is not C.T"),
        (lambda c: (split(c)[0], 2 * split(c)[1], split(c)[2]), "orthonormal"),
    ],
    "hard_solution": [
        (by_qr(sign=0), "ignores the prior"),
        (by_qr(sign=1), "wrong sign"),
        (by_qr(power=1), "inverse of Λ"),
        (by_qr(power=-2), "u1 is right"),
        (by_qr(side=np.asarray), "with the transpose"),
    ],
    "gain_matrix": [
        (lambda C, v, s: (C * v).T @ inv(C * v @ C.T), "no effect"),
        (lambda C, v, s: (C * v).T @ inv(C * v @ C.T + s), "diagonal"),
        (lambda C, v, s: solve(C * v @ C.T + s * np.eye(len(C)), C * v), "transposed"),
    ],
    "global_faces": [
        (lambda *a: one_by_one(*a, turn=np.asarray), "Transpose"),
        (lambda *a: one_by_one(*a, add_mean=False), "Add the mean"),
        (lambda *a: by_gain(*a, centre=False), "shrunk mean"),
        (lambda parts, *a: parts.global_faces(parts, *a), "parts has no global_faces"),
    ],
    "ridge_coefficients": [
        (lambda C, v, y, s: stacked(C, y, np.sqrt(s * v)), "Not mended yet"),
        (lambda C, v, y, s: stacked(C, y, s / np.sqrt(v)), "not σ²"),
        (lambda C, v, y, s: stacked(C, y, 1 / np.sqrt(v)), "no effect"),
    ],
}
test_answers = answers_test("02", RIGHT, SLIPS)
