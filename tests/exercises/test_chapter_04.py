import math
from functools import partial

import numpy as np
from answers import answers_test
from numpy.linalg import lstsq, norm
from scipy import linalg, ndimage

from fhlib.alignment import BLEND, Surroundings, normalise
from fhlib.geometry import (
    LOW_TEMPLATE,
    TEMPLATE,
    affine_between,
    move,
    pixel_grid,
    rescale,
    transform,
    warp,
)
from fhlib.resample import bicubic


def error(found, true):
    return norm(found - true, axis=1).mean() * 9 / norm(true[1] - true[0])


def slopes_of(image):
    return np.stack(np.gradient(image)[::-1]).reshape(2, -1).T


def shift(image, goal):
    return lstsq(slopes_of(image), (goal - image).ravel())[0]


def shift_by_sums(image, goal):
    y, x = np.gradient(image)
    system = [[np.sum(a * b) for b in (x, y)] for a in (x, y)]
    return tuple(np.linalg.solve(system, [np.sum(a * (goal - image)) for a in (x, y)]))


def jacobian_of(slopes, blend):
    return np.einsum("ml,am->mla", blend, slopes).reshape(-1, 6)


def through(jacobian, pixels, *, axis=0, contrast=np.mean):
    crop, deviation = normalise(pixels)
    jacobian -= jacobian.mean(axis=axis, keepdims=True)
    return (jacobian - crop[:, None] * contrast(crop[:, None] * jacobian, axis=0)) / deviation


def through_by_nudging(jacobian, pixels):
    ahead, behind = (normalise(pixels + h * jacobian.T)[0] for h in (1e-6, -1e-6))
    return (ahead - behind).T / 2e-6


def through_by_regression(jacobian, pixels):
    cancelled = np.column_stack([np.ones_like(pixels), pixels])
    return (jacobian - cancelled @ lstsq(cancelled, jacobian)[0]) / pixels.std()


def descent(sample, start, mean, precision, steps, *, correct=through, sign=1, fresh=True):
    p = start.copy()
    for _ in range(steps):
        pixels, slopes = sample(p if fresh else start)
        j = correct(jacobian_of(slopes, BLEND), pixels)
        change = (
            np.linalg.inv(j.T @ precision @ j) @ j.T @ precision @ (mean - normalise(pixels)[0])
        )
        p += sign * change.reshape(3, 2)
    return p


def descent_by_whitening(sample, start, mean, precision, steps):
    values, vectors = linalg.eigh(precision, subset_by_value=(1e-6, np.inf))
    white, p = (vectors * np.sqrt(values)).T, start
    for _ in range(steps):
        pixels, slopes = sample(p)
        j = through_by_regression(jacobian_of(slopes, BLEND), pixels)
        p = p - lstsq(white @ j, white @ (normalise(pixels)[0] - mean))[0].reshape(3, 2)
    return p


def descent_by_nudging(sample, start, mean, precision, steps):
    if steps == 0:
        return start

    def crop(p):
        return normalise(sample(p)[0])[0]

    j = np.array([crop(start + h) - crop(start) for h in 1e-6 * np.eye(6).reshape(6, 3, 2)]) / 1e-6
    change = np.linalg.solve(j @ precision @ j.T, j @ precision @ (mean - crop(start)))
    return descent_by_nudging(sample, start + change.reshape(3, 2), mean, precision, steps - 1)


def restarts(descend, cost, guess, draws, *, remember=True, follow=True):
    ends, centre = [], guess
    for rows in draws:
        ends = ends * remember + [descend(move(centre, row[:2], *row[2:])) for row in rows]
        centre = min(ends, key=cost) if follow else guess
    return min(ends, key=cost)


def restarts_in_batches(descend, cost, guess, draws, *, with_guess=False):
    ends = [guess] * with_guess
    for rows in draws:
        ends += map(descend, move(guess, rows[:, :2], rows[:, 2], rows[:, 3]))
        guess = ends[np.argmin([cost(end) for end in ends])]
    return guess


def restarts_one_by_one(descend, cost, guess, draws, *, hold=True, judge_end=True):
    best, least = guess, math.inf
    for index, (x, y, angle, zoom) in enumerate(draws.reshape(-1, 4)):
        if index % draws.shape[1] == 0 or not hold:
            guess = best
        start = move(guess, [x, y], angle=angle, zoom=zoom)
        if (price := cost(descend(start) if judge_end else start)) < least:
            best, least = descend(start), price
    return best.tolist()


def distances(align, starts, true):
    return np.array([norm(align(start) - true, axis=1).mean() for start in starts])


def joined(parts, photo, guess, mean, precision, draws, *, sign=1, back=True, steps=6, shape=float):
    nearby = Surroundings.of(photo, guess)

    def sample(p):
        return [part[..., 0, :] for part in nearby.sample(np.array([p]))]

    def cost(p):
        residual = mean - normalise(sample(p)[0])[0]
        return shape(sign * np.sum(np.outer(residual, residual) * precision))

    descend = partial(parts.lucas_kanade, sample, mean=mean, precision=precision, steps=steps)
    best = parts.best_of_restarts(descend, cost, LOW_TEMPLATE, draws)
    return nearby.to_photo(best) if back else best


def pasted(find, align, hallucinate, photo, fade, *, grow=lambda p: 4 * p + 1.5, subtract=1):
    def added(p):
        low = warp(photo, affine_between(LOW_TEMPLATE, p), (32, 24))
        detail = fade * hallucinate(low) - subtract * fade * bicubic(low)
        return warp(detail, affine_between(grow(p), TEMPLATE), bicubic(photo).shape)

    return bicubic(photo) + sum(added(align(photo, guess)) for guess in find(photo))


def cropped(picture, p, *, order=1):
    x, y = transform(affine_between(LOW_TEMPLATE, p), pixel_grid((32, 24))).T
    return ndimage.map_coordinates(picture, [y, x], order=order, mode="nearest").reshape(32, 24)


def by_matrix(picture, p):
    affine = affine_between(LOW_TEMPLATE, p)
    return ndimage.affine_transform(
        picture.T, affine, output_shape=(24, 32), order=1, mode="nearest"
    ).T


RIGHT = {
    "landmark_error": [
        error,
        lambda f, t: 3 * sum(map(math.dist, f, t)) / math.dist(t[0], t[1]),
        lambda f, t: np.hypot(*((f - t) * 9 / np.hypot(*(t[0] - t[1]))).T).mean(),
    ],
    "shift_step": [
        shift,
        shift_by_sums,
        lambda image, goal: np.linalg.pinv(slopes_of(image)) @ (goal - image).ravel(),
    ],
    "warp_jacobian": [
        jacobian_of,
        lambda slopes, blend: np.repeat(blend, 2, axis=1) * np.tile(slopes.T, 3),
        lambda slopes, blend: [np.kron(row, slope) for row, slope in zip(blend, slopes.T)],
    ],
    "normalised_jacobian": [through, through_by_nudging, through_by_regression],
    "lucas_kanade": [descent, descent_by_whitening, descent_by_nudging],
    "best_of_restarts": [restarts, restarts_in_batches, restarts_one_by_one],
    "basin_share": [
        lambda *given: np.mean(distances(*given) < 1),
        lambda align, starts, true: np.mean(norm([*map(align, starts)] - true, axis=2).sum(1) < 3),
        lambda *given: 1 - sum(d >= 1 for d in distances(*given)) / len(given[1]),
    ],
    "align_face": [joined, partial(joined, shape=np.sqrt), partial(joined, sign=0.5)],
    "enlarge_photo": [
        pasted,
        partial(pasted, grow=lambda p: rescale(p, 4)),
        lambda find, *rest: pasted(lambda photo: find(photo)[::-1], *rest),
    ],
    "read_crop": [cropped, by_matrix, lambda picture, p: cropped(picture.T, p[:, ::-1])],
}
SLIPS = {
    "landmark_error": [
        (lambda f, t: norm(f - t, axis=1).mean(), "Rescale"),
        (lambda f, t: error(t, f), "true eye"),
        (lambda f, t: norm(f - t, axis=0).mean() * 9 / norm(t[1] - t[0]), "axis 1"),
        (lambda f, t: error(f, t) / 9, "factor"),
    ],
    "shift_step": [
        (lambda image, goal: shift(image, goal)[::-1], "y slope first"),
        (lambda image, goal: lstsq(slopes_of(image), (image - goal).ravel())[0], "sign"),
        (lambda image, goal: lstsq(slopes_of(goal), (goal - image).ravel())[0], "goal's slopes"),
        (lambda image, goal: lstsq(slopes_of(image), (goal - image).ravel()), "tuple"),
    ],
    "warp_jacobian": [
        (
            lambda s, blend: np.hstack([blend * s[0, :, None], blend * s[1, :, None]]),
            "landmark by landmark",
        ),
        (lambda s, blend: jacobian_of(s[::-1], blend), "swapped"),
        (lambda s, blend: np.tile(s.T, 3), "weight"),
        (lambda s, blend: jacobian_of(s, blend).T, "transposed"),
    ],
    "normalised_jacobian": [
        (partial(through, axis=1), "each row's mean"),
        (partial(through, axis=None), "one mean for all"),
        (partial(through, contrast=np.sum), "divide by m"),
        (lambda j, pixels: (j - j.mean(axis=0)) / pixels.std(), "Step 2 is missing"),
        (lambda j, pixels: through(j, pixels) * pixels.std(), "Step 3"),
    ],
    "lucas_kanade": [
        (partial(descent, sign=-1), "uphill"),
        (partial(descent, fresh=False), "sample again"),
        (partial(descent, correct=lambda j, pixels: j), "normalised_jacobian"),
        (lambda *given: descent(*given[:4], 1), "one step"),
        (lambda *given: descent(*given[:3], np.eye(len(BLEND)), given[4]), "precision"),
        (lambda *given: descent(*given[:4], given[4] + 1), "values are off"),
    ],
    "best_of_restarts": [
        (partial(restarts, remember=False), "last round"),
        (partial(restarts_in_batches, with_guess=True), "unaligned"),
        (partial(restarts, follow=False), "around the guess"),
        (partial(restarts_one_by_one, hold=False), "within a round"),
        (partial(restarts_one_by_one, judge_end=False), "where it ends"),
        (lambda descend, *rest: restarts(np.array, *rest), "Call descend"),
    ],
    "basin_share": [
        (lambda *given: np.sum(distances(*given) < 1), "not a count"),
        (lambda align, *rest: np.mean(distances(np.array, *rest) < 1), "where align ends"),
        (lambda align, starts, t: np.mean([error(align(s), t) < 1 for s in starts]), "rescales"),
    ],
    "align_face": [
        (partial(joined, back=False), "to_photo"),
        (partial(joined, sign=-1), "worst"),
        (partial(joined, steps=1), "6 steps"),
    ],
    "enlarge_photo": [
        (partial(pasted, grow=lambda p: 4 * p), "rescale"),
        (partial(pasted, subtract=0), "whole face"),
        (lambda find, align, *rest: pasted(find, lambda photo, guess: guess, *rest), "Align it"),
    ],
    "read_crop": [
        (lambda picture, p: cropped(picture, p[:, ::-1]), "Not mended yet"),
        (lambda picture, p: cropped(picture, p).reshape(24, 32).T, "column by column"),
        (lambda picture, p: cropped(picture, p + 1), "top left corner"),
    ],
}
test_answers = answers_test("04", RIGHT, SLIPS)
