import numpy as np
from answers import answers_test
from scipy import fft, linalg, optimize
from scipy.spatial import KDTree

import fhlib
from fhlib.dct_inference import BlockLearner
from fhlib.exercises import EXERCISES
from fhlib.exercises.pipeline import parts_from
from fhlib.lapped import (
    DCT,
    ZIGZAG,
    block_dct,
    inverse_block_dct,
    postfilter,
    prefilter,
    prefilter_matrix,
)
from fhlib.search import Index

ID, J = np.eye(4), np.eye(4)[::-1]


def zero_in_place(coefficients, count):
    coefficients[..., count:] = 0
    return coefficients


def dct_in_loops(image, left=DCT, order=ZIGZAG):
    result = np.zeros((16, 12, 64))
    for row, column in np.ndindex(16, 12):
        block = image[8 * row : 8 * row + 8, 8 * column : 8 * column + 8]
        result[row, column] = (left @ block @ left.T).ravel()[order]
    return result


def dct_by_scipy(image):
    tables = fft.dctn(image.reshape(16, 8, 12, 8), axes=(1, 3), norm="ortho")
    return tables.swapaxes(1, 2).reshape(16, 12, 64)[..., ZIGZAG]


def image_in_loops(coefficients, left=DCT.T, order=ZIGZAG):
    def block(values):
        table = np.zeros(64)
        table[order[: len(values)]] = values
        return left @ table.reshape(8, 8) @ left.T

    return np.block([[block(values) for values in row] for row in coefficients])


def image_by_scipy(coefficients, order=(0, 2, 1, 3)):
    full = np.pad(coefficients, [(0, 0), (0, 0), (0, 64 - coefficients.shape[-1])])
    tables = full[..., np.argsort(ZIGZAG)].reshape(16, 12, 8, 8)
    return fft.idctn(tables, axes=(2, 3), norm="ortho").transpose(order).reshape(128, 96)


def butterflies(first, second, flip=J):
    butterfly = np.block([[ID, flip], [flip, -ID]])
    return butterfly @ linalg.block_diag(first, second) @ butterfly


def lapped_pixel_by_pixel(core):
    def apply(x):
        sums, differences = x[:4] + x[:3:-1], core @ (x[3::-1] - x[4:])
        return np.r_[sums + differences[::-1], sums[::-1] - differences] / 2

    return np.transpose([apply(x) for x in np.eye(8)])


def borders_in_loops(image, matrix, across=None, start=4, copy=np.copy):
    image = copy(image)
    for x in range(start, image.shape[1] - 7, 8):
        image[:, x : x + 8] = image[:, x : x + 8] @ (matrix.T if across is None else across)
    for y in range(start, image.shape[0] - 7, 8):
        image[y : y + 8] = matrix @ image[y : y + 8]
    return image


def along_rows(image, matrix):
    inner = (image[:, 4:-4].reshape(-1, 8) @ matrix.T).reshape(len(image), -1)
    return np.hstack([image[:, :4], inner, image[:, -4:]])


def borders_by_kron(image, matrix):
    down, across = (linalg.block_diag(ID, np.kron(np.eye(n), matrix), ID) for n in (15, 11))
    return down @ image @ across.T


def unscaled(query, neighbours, ridge):
    offsets = neighbours - query
    return np.linalg.inv(offsets @ offsets.T + ridge * np.eye(len(offsets))).sum(axis=1)


def weights(*inputs):
    return unscaled(*inputs) / unscaled(*inputs).sum()


def weights_with_a_multiplier(query, neighbours, ridge):
    k = len(neighbours)
    system = np.pad(neighbours @ neighbours.T + ridge * np.eye(k), (0, 1), constant_values=1)
    system[k, k] = 0
    return np.linalg.solve(system, np.r_[neighbours @ query, 1])[:k]


def weights_by_search(query, neighbours, ridge):
    def errors(free):
        w = np.r_[free, 1 - free.sum()]
        return np.r_[query - w @ neighbours, np.sqrt(ridge) * (w - 1 / len(w))]

    free = optimize.least_squares(errors, np.zeros(len(neighbours) - 1)).x
    return np.r_[free, 1 - free.sum()]


def block_by_sorting(query, blurry, sharp, k, share, ridge=None, sign=1):
    near = np.argsort(sign * np.linalg.norm(blurry - query, axis=1))[:k]
    ridge = ridge or share * k * blurry[near].var(axis=0).sum()
    return weights(query, blurry[near], ridge) @ sharp[near]


def block_by_tree(query, blurry, sharp, k, share):
    near = KDTree(blurry).query(query, k)[1]
    return weights(query, blurry[near], share * k * blurry[near].var(axis=0).sum()) @ sharp[near]


def block_by_partition(query, blurry, sharp, k, share, centre=None):
    near = np.argpartition(((blurry - query) ** 2).sum(axis=1), k)[:k]
    scatter = np.sum(
        (blurry[near] - (blurry[near].mean(axis=0) if centre is None else centre)) ** 2
    )
    return sharp[near].T @ weights_with_a_multiplier(query, blurry[near], share * scatter)


def block_about_one_number(query, blurry, sharp, k, share):
    centre = blurry[KDTree(blurry).query(query, k)[1]].mean()
    return block_by_partition(query, blurry, sharp, k, share, centre)


def transposed_prefilter(image):
    return borders_by_kron(image, prefilter_matrix().T)


def face(low, *dictionary, before=prefilter, after=postfilter, kept=16):
    blocks = block_dct(before(fhlib.spline(low)))
    blocks[..., 1:16] = np.apply_along_axis(block_by_tree, -1, blocks[..., 1:16], *dictionary)
    return after(inverse_block_dct(blocks[..., :kept]))


def face_from_parts(low, *dictionary, plain_dc=False):
    matrix = prefilter_matrix()
    blocks = dct_in_loops(borders_in_loops(fhlib.spline(low), matrix))
    ac = [[block_by_sorting(block[1:16], *dictionary) for block in row] for row in blocks]
    dc = (dct_in_loops(fhlib.spline(low)) if plain_dc else blocks)[..., :1]
    return borders_in_loops(image_in_loops(np.dstack([dc, ac])), np.linalg.inv(matrix))


def round_trip(image, kept, before=None, after=None):
    matrix = prefilter_matrix()
    seen = borders_by_kron(image, matrix if before is None else before)
    shortened = image_by_scipy(dct_by_scipy(seen)[..., :kept])
    return borders_by_kron(shortened, np.linalg.inv(matrix) if after is None else after)


def round_trip_by_solving(image, kept):
    down, across = (linalg.block_diag(ID, *[prefilter_matrix()] * n, ID) for n in (15, 11))
    shortened = inverse_block_dct(block_dct(down @ image @ across.T)[..., :kept])
    return np.linalg.solve(across, np.linalg.solve(down, shortened).T).T


def pairs(parts, photos, filters=(prefilter, prefilter), columns=slice(1, 16)):
    images = fhlib.spline(fhlib.downsample(photos)), photos
    return [block_dct(f(x)).reshape(-1, 64)[:, columns] for f, x in zip(filters, images)]


def pairs_from_parts(parts, photos):
    blurry, sharp = [], []
    for photo in photos:
        for rows, image in [(blurry, fhlib.spline(fhlib.downsample(photo))), (sharp, photo)]:
            blocks = parts.dct_of_blocks(parts.filter_borders(image, prefilter_matrix()))
            rows.extend(block[1:16] for row in blocks for block in row)
    return blurry, sharp


def means(blurry, sharp, exemplars, by=None, reduce=np.mean):
    cluster = KDTree(exemplars).query(blurry if by is None else by)[1]
    return [
        np.array([reduce(half[cluster == j], axis=0) for j in range(len(exemplars))])
        for half in (blurry, sharp)
    ]


def means_by_adding(blurry, sharp, exemplars):
    sums, counts = np.zeros((2, *exemplars.shape)), np.zeros((len(exemplars), 1))
    for pair in zip(blurry, sharp):
        j = np.linalg.norm(exemplars - pair[0], axis=1).argmin()
        sums[:, j] += pair
        counts[j] += 1
    return tuple(sums / counts)


def means_by_least_squares(blurry, sharp, exemplars):
    members = np.eye(len(exemplars))[Index.of(exemplars).distances(blurry).argmin(axis=1)]
    return tuple(np.linalg.lstsq(members, half)[0] for half in (blurry, sharp))


def joined(parts, choose, photos, lows, condense=True, chosen_from=0, order=1):
    halves = parts.block_pairs(parts, photos)
    if condense:
        halves = parts.cluster_means(*halves, choose(halves[chosen_from]))
    return [parts.infer_face(low, *halves[::order], k=16, share=0.01) for low in lows]


def joined_without_parts(parts, choose, photos, lows):
    blurry, sharp = pairs(None, photos)
    return np.stack([face(low, *means(blurry, sharp, choose(blurry)), 16, 0.01) for low in lows])


def pearson(one, other):
    return np.mean((one - one.mean()) * (other - other.mean())) / one.std() / other.std()


def correlation_of_pairs(coefficients, which):
    rows = coefficients[..., which].reshape(-1, coefficients.shape[2])
    return np.corrcoef([pair for row in rows for pair in zip(row, row[1:])], rowvar=False)[0, 1]  # noqa: RUF007


RIGHT = {
    "keep_leading": [
        zero_in_place,
        lambda c, count: np.where(np.arange(64) < count, c, 0),
        lambda c, count: np.pad(c[..., :count], [(0, 0), (0, 0), (0, 64 - count)]),
    ],
    "dct_of_blocks": [dct_in_loops, dct_by_scipy, lambda image: dct_by_scipy(image.astype("f4"))],
    "image_of_blocks": [image_in_loops, image_by_scipy, lambda c: image_by_scipy(c.astype("f4"))],
    "lapped_matrix": [
        lambda v: butterflies(ID, v) / 2,
        lambda v: np.block([[ID + J @ v @ J, J - J @ v], [J - v @ J, ID + v]]) / 2,
        lapped_pixel_by_pixel,
    ],
    "filter_borders": [
        borders_in_loops,
        lambda image, matrix: along_rows(along_rows(image.T, matrix).T, matrix),
        borders_by_kron,
    ],
    "lapped_round_trip": [
        round_trip,
        round_trip_by_solving,
        lambda image, kept: round_trip(image.astype("f4"), kept),
    ],
    "block_pairs": [pairs, pairs_from_parts, lambda parts, x: tuple(pairs(parts, x.astype("f4")))],
    "cluster_means": [means, means_by_adding, means_by_least_squares],
    "zhang_cham": [joined, joined_without_parts, lambda *inputs: np.clip(joined(*inputs), 0, 1)],
    "mixing_weights": [weights, weights_with_a_multiplier, weights_by_search],
    "infer_block": [block_by_sorting, block_by_tree, block_by_partition],
    "infer_face": [
        face,
        face_from_parts,
        lambda low, *rest: face(low.astype("f4"), *rest).clip(0, 1),
    ],
    "neighbour_correlation": [
        lambda c, i: pearson(c[:, :, :-1, i], c[:, :, 1:, i]),
        lambda c, i: np.corrcoef(c[..., 1:, i].flat, c[..., :-1, i].flat)[1, 0],
        correlation_of_pairs,
    ],
}
SLIPS = {
    "keep_leading": [
        (lambda c, count: zero_in_place(c, count + 1), "too many"),
        (lambda c, count: c[..., :count], "all 64"),
        (lambda c, count: c * (np.arange(64) >= count), "ones to keep"),
    ],
    "dct_of_blocks": [
        (lambda image: dct_in_loops(image, order=np.arange(64)), "zig-zag"),
        (lambda image: dct_in_loops(image, order=np.argsort(ZIGZAG)), "fetch"),
        (lambda image: dct_in_loops(image, left=DCT.T), "inverse"),
        (
            lambda image: (DCT @ image.reshape(-1, 8, 8) @ DCT.T).reshape(16, 12, 64)[..., ZIGZAG],
            "plain reshape",
        ),
    ],
    "image_of_blocks": [
        (lambda c: image_in_loops(c, order=np.arange(64)), "Undo the zig-zag"),
        (lambda c: image_in_loops(c, order=np.argsort(ZIGZAG)), "again"),
        (lambda c: image_in_loops(c, left=DCT), "forward"),
        (lambda c: image_by_scipy(c, order=(0, 1, 2, 3)), "plain reshape"),
        (lambda c: inverse_block_dct(c.reshape(16, 12, 64)), "raised"),
    ],
    "lapped_matrix": [
        (lambda v: butterflies(ID, v), "halve"),
        (lambda v: butterflies(v, ID) / 2, "differences"),
        (lambda v: butterflies(ID, v, flip=ID) / 2, "mirror"),
    ],
    "filter_borders": [
        (along_rows, "down the columns"),
        (lambda image, m: along_rows(image.T, m).T, "along the rows"),
        (lambda image, m: borders_in_loops(image, m, start=0), "four pixels in"),
        (lambda image, m: borders_in_loops(image, m.T), "applies the transpose"),
        (lambda image, m: borders_in_loops(image, m, across=m), "need the transpose"),
        (lambda image, m: borders_in_loops(image, m, copy=np.asarray), "work on a copy"),
    ],
    "lapped_round_trip": [
        (lambda *inputs: round_trip(*inputs, after=prefilter_matrix().T), "Not mended yet"),
        (lambda *inputs: round_trip(*inputs, np.eye(8), np.eye(8)), "Keep both filters"),
        (lambda *inputs: round_trip(*inputs, after=np.eye(8)), "still prefiltered"),
        (lambda *inputs: round_trip(*inputs, after=prefilter_matrix()), "twice"),
        (lambda *x: round_trip(*x, linalg.inv(prefilter_matrix()), prefilter_matrix()), "swapped"),
        (lambda image, kept: image, "image itself"),
    ],
    "block_pairs": [
        (lambda *inputs: pairs(*inputs, filters=(np.copy, np.copy)), "Prefilter both"),
        (lambda *inputs: pairs(*inputs, filters=(np.copy, prefilter)), "The spline needs"),
        (lambda *inputs: pairs(*inputs, filters=(prefilter, np.copy)), "The photo needs"),
        (lambda *inputs: pairs(*inputs, columns=slice(16)), "Leave out DC"),
        (lambda *inputs: pairs(*inputs, columns=slice(15)), "Coefficient 0 is DC"),
        (lambda *inputs: [pairs(*inputs)[1]] * 2, "downsampled photo"),
        (lambda *inputs: pairs(*inputs)[::-1], "wrong order"),
    ],
    "cluster_means": [
        (lambda b, s, e: means(b, s, e, by=s), "blurry half decides"),
        (lambda b, s, e: (e, s[KDTree(b).query(e)[1]]), "Average each cluster"),
        (lambda b, s, e: (e, means(b, s, e)[1]), "blurry ones too"),
        (lambda *inputs: means(*inputs, reduce=np.sum), "sums"),
    ],
    "zhang_cham": [
        (lambda *inputs: joined(*inputs, condense=False), "every training block"),
        (lambda *inputs: joined(*inputs, chosen_from=1), "among the blurry rows"),
        (lambda *inputs: joined(*inputs, order=-1), "swapped"),
    ],
    "mixing_weights": [
        (unscaled, "add up to one"),
        (lambda query, near, ridge: weights(query, near, 0), "diagonal"),
        (lambda query, near, ridge: weights(0, near, ridge), "Subtract the query"),
    ],
    "infer_block": [
        (lambda q, blurry, _, *rest: block_by_sorting(q, blurry, blurry, *rest), "sharp halves"),
        (lambda *inputs: block_by_sorting(*inputs, ridge=inputs[-1]), "not share itself"),
        (lambda *inputs: block_by_sorting(*inputs, sign=-1), "farthest"),
        (lambda *inputs: block_by_partition(*inputs, centre=inputs[0]), "own mean"),
        (block_about_one_number, "axis 0"),
    ],
    "infer_face": [
        (lambda *inputs: face(*inputs, before=np.copy), "Prefilter the spline"),
        (lambda *inputs: face(*inputs, after=np.copy), "postfilter"),
        (lambda *inputs: face(*inputs, after=prefilter), "inverse of P"),
        (lambda *inputs: face(*inputs, after=transposed_prefilter), "not its transpose"),
        (lambda *inputs: face(*inputs, kept=64), "should be zero"),
        (lambda *inputs: face_from_parts(*inputs, plain_dc=True), "DC must"),
    ],
    "neighbour_correlation": [
        (lambda c, i: abs(correlation_of_pairs(c, i)), "sign"),
        (lambda c, i: pearson(c[:, :-1, :, i], c[:, 1:, :, i]), "below"),
        (lambda c, i: pearson(c[..., i].ravel()[:-1], c[..., i].ravel()[1:]), "no neighbour"),
    ],
}
test_answers = answers_test("05", RIGHT, SLIPS)


def test_the_joined_method_is_the_librarys_with_the_same_dictionary():
    parts, choose, photos, lows = EXERCISES["zhang_cham"].arguments(0)
    blurry, sharp = pairs(parts, photos)
    keys, values = means(blurry, sharp, choose(blurry))
    library = BlockLearner(Index.of(keys), values, 4, "lapped", balance=0)
    assert np.allclose(joined(parts, choose, photos, lows), library(lows), atol=1e-4)


def test_an_unsolved_join_still_runs_the_parts_that_are_solved():
    calls = []

    def counted(image):
        calls.append(image.shape)
        return dct_by_scipy(image)

    names = "dct_of_blocks lapped_matrix filter_borders infer_face block_pairs cluster_means"
    parts = parts_from({"dct_of_blocks": counted}, f"{names} zhang_cham")
    assert "zhang_cham" in parts.label and "dct_of_blocks" not in parts.label
    _, *inputs = EXERCISES["zhang_cham"].arguments(0)
    calls.clear()
    result = parts.zhang_cham(parts, *inputs)
    assert calls and np.allclose(result, joined_without_parts(None, *inputs), atol=1e-4)
