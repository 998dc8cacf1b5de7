from functools import partial
from itertools import product

import numpy as np
from answers import answers_test
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage
from scipy.spatial.distance import cdist

from fhlib.exercises import EXERCISES
from fhlib.patches import blend, cut
from fhlib.resample import blur


def overlap(left, right):
    return np.sum((left[:, -2:] - right[:, :2]) ** 2)


def at_each_node(function, *arrays):
    return np.array([[function(*node) for node in zip(*row)] for row in zip(*arrays)])


def table(one, other):
    return ((one[:, :, :, None] - other[:, :, None]) ** 2).sum(axis=(-2, -1))


def across_of(p):
    return table(p[:, :-1, :, :, -2:], p[:, 1:, :, :, :2])


def down_of(p):
    return table(p[:-1, :, :, -2:], p[1:, :, :, :2])


def pairs_by_loops(p):
    def costs(ones, others):
        return [[overlap(one, other) for other in others] for one in ones]

    return at_each_node(costs, p[:, :-1], p[:, 1:]), at_each_node(costs, p[:-1].mT, p[1:].mT)


def pairs_by_turning(p):
    return [across_of(p), across_of(p.transpose(1, 0, 2, 4, 3)).swapaxes(0, 1)]


def far_sides(p):
    across = table(p[:, :-1, :, :, :2], p[:, 1:, :, :, -2:])
    return across, table(p[:-1, :, :, :2], p[1:, :, :, -2:])


def zeroed(messages):
    return messages - messages.min(axis=-1, keepdims=True)


def send(knowledge, cost):
    return zeroed((knowledge[..., None] + cost).min(axis=-2))


def in_turn(own, across, down, rounds, *, swap=True, echo=0, echo_up=0, keep=0, final=np.argmin):
    left, above, right, below = np.zeros((4, *own.shape))
    back, up = across.mT if swap else across, down.mT if swap is True else down
    for _ in range(rounds):
        known = own + left + above + below + echo * right
        left[:, 1:] = keep * left[:, 1:] + send(known[:, :-1], across)
        known = own + above + left + right + echo * below
        above[1:] = keep * above[1:] + send(known[:-1], down)
        known = own + right + above + below + echo * left
        right[:, :-1] = keep * right[:, :-1] + send(known[:, 1:], back)
        known = own + below + left + right + (echo + echo_up) * above
        below[:-1] = keep * below[:-1] + send(known[1:], up)
    return final(own + left + above + right + below, axis=-1)


def all_at_once(own, across, down, rounds, *, echo=False):
    heard = np.zeros((4, *own.shape))
    for _ in range(rounds):
        left, right, above, below = own + heard.sum(axis=0) - (not echo) * heard
        heard[0, :, 1:], heard[1, :, :-1] = (
            send(right[:, :-1], across),
            send(left[:, 1:], across.mT),
        )
        heard[2, 1:], heard[3, :-1] = send(below[:-1], down), send(above[1:], down.mT)
    return (own + heard.sum(axis=0)).argmin(axis=-1)


def link_by_link(own, across, down, rounds):
    costs = {}
    for pair, (dy, dx) in ((across, (0, 1)), (down, (1, 0))):
        for y, x in np.ndindex(pair.shape[:2]):
            costs[(y, x), (y + dy, x + dx)] = pair[y, x]
            costs[(y + dy, x + dx), (y, x)] = pair[y, x].T
    sent, belief = dict.fromkeys(costs, 0), own.copy()
    for _, (i, j) in product(range(rounds), costs):
        new = send(belief[i] - sent[j, i], costs[i, j])
        belief[j] += new - sent[i, j]
        sent[i, j] = new
    return belief.argmin(axis=-1).tolist()


SQUARES = np.add.outer(np.arange(-2, 3) ** 2, np.arange(-2, 3) ** 2)


def by_windows(image, place, tone, *, mode="edge", divide=True):
    windows = sliding_window_view(np.pad(image, 2, mode=mode), (5, 5))
    weights = np.exp(
        -SQUARES / (2 * place**2) - (windows - image[..., None, None]) ** 2 / (2 * tone**2)
    )
    return (weights * windows).sum(axis=(2, 3)) / (weights.sum(axis=(2, 3)) if divide else 1)


def by_scipy(image, place, tone):
    def one(window):
        by_tone = np.exp(-0.5 * ((window - window[12]) / tone) ** 2)
        return np.average(window, weights=np.exp(-0.5 * SQUARES.ravel() / place**2) * by_tone)

    return ndimage.generic_filter(image, one, 5, mode="nearest")


def by_shifts(image, place, tone):
    offsets = list(product(range(-2, 3), repeat=2))
    moved = np.array([ndimage.shift(image, at, order=0, mode="nearest") for at in offsets])
    exponents = SQUARES.reshape(25, 1, 1) / place**2 + ((moved - image) / tone) ** 2
    return np.average(moved, axis=0, weights=np.exp(-exponents / 2)).astype(np.float32)


def keys_of(face, basis, *, band=lambda face: face - blur(face, 2)):
    return np.einsum("...ab,abk->...k", cut(band(face)), basis.reshape(6, 6, 8))


def search(database, query, k, *, rank=np.argsort):
    keys, residues = (np.moveaxis(table, 0, 2) for table in database)
    order = rank(np.linalg.norm(keys - query[:, :, None], axis=-1))[..., :k]
    return at_each_node(lambda t, o: t[o], keys, order), at_each_node(
        lambda t, o: t[o], residues, order
    )


def search_along_axis(database, query, k):
    order = ((database[0] - query) ** 2).mean(axis=-1).argsort(axis=0)[:k, ..., None]
    keys = np.take_along_axis(database[0], order, 0)
    return np.moveaxis(keys, 0, 2), np.moveaxis(
        np.take_along_axis(database[1], order[..., None], 0), 0, 2
    )


def joined(parts, smooth, database, basis, *, rounds=4, widths=(0.8, 0.1), keep=1, pick=None):
    keys, patches = parts.nearest_candidates(
        database, query := parts.patch_keys(smooth, basis), k=20
    )
    labels = parts.min_sum(parts.own_costs(keys, query), *parts.pair_costs(patches), rounds)
    chosen = pick(patches, labels) if pick else at_each_node(lambda p, c: p[c], patches, labels)
    face = keep * smooth + blend(chosen)
    return parts.bilateral_filter(face, *widths) if widths else face


def along_rows(image, tone, *, divisor=lambda weights: weights.sum(axis=-1)):
    windows = sliding_window_view(np.pad(image, [(0, 0), (1, 1)], "edge"), 3, axis=1)
    weights = [1, 2, 1] * np.exp(-(((windows - image[..., None]) / tone) ** 2) / 2)
    return (weights * windows).sum(axis=-1) / divisor(weights)


def row_by_row(image, tone):
    def one(window):
        return np.average(
            window, weights=[1, 2, 1] * np.exp(-((window - window[1]) ** 2) / 2 / tone**2)
        )

    return ndimage.generic_filter(image, one, (1, 3), mode="nearest")


RIGHT = {
    "overlap_cost": [
        overlap,
        lambda a, b: np.linalg.norm(a[:, 4:] - b[:, :2]) ** 2,
        lambda a, b: sum((a[y, 4 + x] - b[y, x]) ** 2 for y in range(6) for x in range(2)),
    ],
    "message": [
        lambda k, cost: (k[:, None] + cost).min(axis=0),
        lambda k, cost: np.min(cost.T + k, axis=1),
        lambda k, cost: [min(k + column) for column in cost.T],
    ],
    "own_costs": [
        lambda keys, query: ((keys - query[:, :, None]) ** 2).sum(axis=-1),
        lambda keys, query: np.linalg.norm(keys - query[..., None, :], axis=3) ** 2,
        partial(at_each_node, lambda keys, query: cdist([query], keys, "sqeuclidean")[0]),
    ],
    "pair_costs": [lambda p: (across_of(p), down_of(p)), pairs_by_loops, pairs_by_turning],
    "send_messages": [
        send,
        lambda k, cost: zeroed(np.min(cost.mT + k[:, :, None], axis=3)),
        partial(at_each_node, lambda k, cost: zeroed(np.array([min(k + c) for c in cost.T]))),
    ],
    "min_sum": [in_turn, all_at_once, link_by_link],
    "bilateral_filter": [by_windows, by_scipy, by_shifts],
    "top_mean": [
        lambda p, count: p[:, :, :count].mean(axis=2),
        lambda p, count: p.cumsum(axis=2)[:, :, count - 1] / count,
        lambda p, count: sum(p[:, :, i] for i in range(count)) / count,
    ],
    "patch_keys": [
        keys_of,
        lambda face, basis: (cut(face) - cut(blur(face, 2))).reshape(4, 6, 36) @ basis,
        lambda face, basis: at_each_node(lambda p: basis.T @ p.ravel(), cut(face - blur(face, 2))),
    ],
    "build_database": [
        lambda s, t, b: (keys_of(s, b), cut(t - s)),
        lambda s, t, b: ([keys_of(face, b) for face in s], cut(t) - cut(s)),
        lambda s, t, b: [
            np.array(x) for x in zip(*((keys_of(f, b), cut(g - f)) for f, g in zip(s, t)))
        ],
    ],
    "nearest_candidates": [
        search,
        search_along_axis,
        partial(search, rank=lambda distances: np.argsort(-distances)[..., ::-1]),
    ],
    "add_detail": [
        joined,
        partial(joined, pick=lambda p, c: p[*np.indices(c.shape), c]),
        partial(joined, pick=lambda p, c: np.einsum("yxk,yxkab->yxab", np.eye(20)[c], p)),
    ],
    "smooth_rows": [along_rows, row_by_row, lambda i, tone: along_rows(i[:, ::-1], tone)[:, ::-1]],
}
SLIPS = {
    "overlap_cost": [
        (lambda a, b: np.sum((a[-2:] - b[:2]) ** 2), "rows"),
        (lambda a, b: overlap(b, a), "last columns"),
        (lambda a, b: np.abs(a[:, -2:] - b[:, :2]).sum(), "Square"),
        (lambda a, b: overlap(a, b) / 12, "factor"),
    ],
    "message": [
        (lambda k, cost: (k + cost).min(axis=0), "rows"),
        (lambda k, cost: (k[:, None] + cost).min(axis=1), "receiver's labels"),
        (lambda k, cost: (k[:, None] + cost).max(axis=0), "smallest"),
        (send, "step 4"),
    ],
    "own_costs": [
        (lambda keys, query: np.linalg.norm(keys - query[:, :, None], axis=-1), "its square"),
        (lambda keys, query: np.abs(keys - query[:, :, None]).sum(axis=-1), "Square"),
        (lambda keys, query: ((keys - query[:, :, None]) ** 2).mean(axis=-1), "factor"),
        (lambda keys, query: ((keys - query) ** 2).sum(axis=-1), "ValueError"),
    ],
    "pair_costs": [
        (lambda p: (across_of(p).mT, down_of(p).mT), "Swap the last two"),
        (lambda p: (across_of(p), table(p[:-1, ..., -2:], p[1:, ..., :2])), "two rows"),
        (lambda p: (across_of(p.mT), down_of(p.mT)), "crossed"),
        (far_sides, "far sides"),
        (lambda p: (down_of(p), across_of(p)), "wrong order"),
    ],
    "send_messages": [
        (lambda k, cost: (k[..., None] + cost).min(axis=2), "subtract each"),
        (lambda k, cost: (m := (k[..., None] + cost).min(axis=2)) - m.min(), "its own"),
        (lambda k, cost: zeroed((k[..., None] + cost).min(axis=3)), "receiver's labels"),
        (lambda k, cost: zeroed((k[:, :, None] + cost).min(axis=3)), "reversed"),
    ],
    "min_sum": [
        (partial(in_turn, swap=False), "swap"),
        (partial(in_turn, echo=1), "echoes"),
        (partial(in_turn, keep=1), "replaces"),
        (partial(in_turn, final=np.argmax), "lowest"),
        (partial(all_at_once, echo=True), "echoes"),
        (lambda own, across, down, n: in_turn(own, across, down, n, swap="left"), "swap"),
        (partial(in_turn, echo_up=1), "echoes"),
        (lambda own, across, down, rounds: in_turn(own, across, 0 * down, rounds), "rows only"),
        (lambda own, across, down, rounds: in_turn(own, across, down, 30), "rounds = 0"),
        (lambda own, across, down, rounds: in_turn(own, across, down, min(rounds, 1)), "exact"),
        (lambda own, *_: own.argmin(axis=-1), "no message"),
    ],
    "bilateral_filter": [
        (partial(by_windows, mode="constant"), "border"),
        (partial(by_windows, mode="wrap"), "border"),
        (partial(by_windows, divide=False), "sum of its own weights"),
        (lambda image, place, tone: by_windows(image, place / 2**0.5, tone / 2**0.5), "twice"),
        (lambda image, place, tone: by_windows(image, place**0.5, tone**0.5), "square them"),
        (lambda i, place, _: ndimage.gaussian_filter(i, place, mode="nearest", radius=2), "blur"),
    ],
    "top_mean": [
        (lambda p, count: p.mean(axis=2), "all the candidates"),
        (lambda p, count: p[:, :, -count:].mean(axis=2), "first"),
        (lambda p, count: p[:, :, : count + 1].mean(axis=2), "too many"),
    ],
    "patch_keys": [
        (partial(keys_of, band=np.asarray), "Subtract its blur"),
        (partial(keys_of, band=lambda face: blur(face, 2)), "patches of the blur"),
        (partial(keys_of, band=lambda face: face - blur(face, 1)), "width is 2"),
    ],
    "build_database": [
        (lambda s, t, b: (keys_of(t, b), cut(t - s)), "no truth"),
        (lambda s, t, b: (keys_of(s, b), cut(t)), "lacks"),
        (lambda s, t, b: (keys_of(s, b), cut(s - t)), "sign is flipped"),
    ],
    "nearest_candidates": [
        (partial(search, rank=lambda distances: np.argsort(-distances)), "farthest"),
        (partial(search, rank=lambda d: np.argsort(0 * d + (d**2).sum(axis=(0, 1)))), "every node"),
        (lambda *a: search(*a)[::-1], "wrong order"),
    ],
    "add_detail": [
        (partial(joined, rounds=0), "min_sum"),
        (partial(joined, widths=None), "filter it"),
        (partial(joined, keep=0), "residue alone"),
        (partial(joined, widths=(1, 0.1)), "settings"),
    ],
    "smooth_rows": [
        (partial(along_rows, divisor=lambda weights: 4), "Not mended yet"),
        (partial(along_rows, divisor=lambda weights: weights.sum(axis=-1).mean()), "its own"),
        (lambda image, tone: along_rows(image, 1e6), "plain blur"),
    ],
}
test_answers = answers_test("03", RIGHT, SLIPS)


def test_min_sum_is_tried_with_and_without_rounds():
    exercise = EXERCISES["min_sum"]
    rounds = [exercise.arguments(trial)[-1] for trial in range(exercise.trials)]
    assert rounds[0] > 0 and 0 in rounds and rounds.count(0) <= len(rounds) / 2
