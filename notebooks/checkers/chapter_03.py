"""The exercises of chapter 03: the Markov network's costs and messages, and the bilateral filter."""

from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.sparse.csgraph import minimum_spanning_tree

from fhlib.bilateral import bilateral
from fhlib.exercises.judging import Exercise
from fhlib.images import Array
from fhlib.markov import Candidates
from fhlib.propagation import Grid, propagate
from fhlib.resample import blur

ROWS, COLS, LABELS = 4, 6, 5
"""A small grid, with a different length on each axis."""


def _two_patches(rng: Generator) -> tuple[Array, Array]:
    return rng.random((6, 6)), rng.random((6, 6))


def _overlap_cost(left: Array, right: Array) -> float:
    return np.sum((left[:, -2:] - right[:, :2]) ** 2)


def _overlap_of_rows(left: Array, right: Array) -> float:
    return _overlap_cost(left.T, right.T)


def _overlap_of_far_sides(left: Array, right: Array) -> float:
    return _overlap_cost(right, left)


def _overlap_unsquared(left: Array, right: Array) -> float:
    return np.abs(left[:, -2:] - right[:, :2]).sum()


def _one_sender(rng: Generator) -> tuple[Array, Array]:
    return rng.random(20), rng.random((20, 20))


def _many_senders(rng: Generator) -> tuple[Array, Array]:
    return rng.random((ROWS, COLS, LABELS)), rng.random((ROWS, COLS, LABELS, LABELS))


def _message(knowledge: Array, cost: Array) -> Array:
    return (knowledge[..., None] + cost).min(axis=-2)


def _knowledge_along_columns(knowledge: Array, cost: Array) -> Array:
    return (knowledge[..., None, :] + cost).min(axis=-2)


def _least_over_receiver(knowledge: Array, cost: Array) -> Array:
    return (knowledge[..., None] + cost).min(axis=-1)


def _greatest_over_sender(knowledge: Array, cost: Array) -> Array:
    return -_message(-knowledge, -cost)


def _from_zero(messages: Array) -> Array:
    return messages - messages.min(axis=-1, keepdims=True)


def _send_messages(knowledge: Array, cost: Array) -> Array:
    return _from_zero(_message(knowledge, cost))


def _send_with_one_minimum(knowledge: Array, cost: Array) -> Array:
    messages = _message(knowledge, cost)
    return messages - messages.min()


def _send_along_columns(knowledge: Array, cost: Array) -> Array:
    return _from_zero(_knowledge_along_columns(knowledge, cost))


def _send_least_over_receiver(knowledge: Array, cost: Array) -> Array:
    return _from_zero(_least_over_receiver(knowledge, cost))


def _send_backwards(knowledge: Array, cost: Array) -> Array:
    return _send_messages(knowledge, cost.mT)


def _keys_and_query(rng: Generator) -> tuple[Array, Array]:
    return rng.normal(size=(ROWS, COLS, LABELS, 8)), rng.normal(size=(ROWS, COLS, 8))


def _own_costs(keys: Array, query: Array) -> Array:
    return np.sum((keys - query[:, :, None]) ** 2, axis=-1)


def _own_distances(keys: Array, query: Array) -> Array:
    return np.sqrt(_own_costs(keys, query))


def _own_unsquared(keys: Array, query: Array) -> Array:
    return np.abs(keys - query[:, :, None]).sum(axis=-1)


def _patches(rng: Generator) -> tuple[Array]:
    return (rng.normal(size=(ROWS, COLS, LABELS, 6, 6)),)


def _pair_costs(patches: Array) -> tuple[Array, Array]:
    grid = Candidates(patches, np.zeros(patches.shape[:3])).grid(1.0)
    return grid.across, grid.down


def _pairs_with_labels_swapped(patches: Array) -> tuple[Array, Array]:
    across, down = _pair_costs(patches)
    return across.mT, down.mT


def _pairs_of_far_sides(patches: Array) -> tuple[Array, Array]:
    ends_exchanged = [4, 5, 2, 3, 0, 1]
    return _pair_costs(patches[..., ends_exchanged, :][..., ends_exchanged])


def _pairs_of_crossed_strips(patches: Array) -> tuple[Array, Array]:
    return _pair_costs(patches.mT)


def _pairs_by_columns_only(patches: Array) -> tuple[Array, Array]:
    return _pair_costs(patches)[0], _pair_costs(patches.mT)[1]


def _grid_without_loops(rng: Generator) -> tuple[Array, Array, Array, int]:
    """Keep the links of a random spanning tree, on which every schedule finds the true minimum."""
    node = np.arange(ROWS * COLS).reshape(ROWS, COLS)
    links = (node[:, :-1], node[:, 1:]), (node[:-1], node[1:])
    lengths = np.zeros((node.size, node.size))
    for ends in links:
        lengths[ends] = 1 + rng.random(ends[0].shape)
    tree = minimum_spanning_tree(lengths).toarray() > 0
    across, down = (
        2 * rng.random((*ends[0].shape, LABELS, LABELS)) * tree[ends][..., None, None]
        for ends in links
    )
    own = rng.random((ROWS, COLS, LABELS))
    return own, across, down, node.size if rng.random() < 0.7 else 0


def _min_sum(own: Array, across: Array, down: Array, rounds: int) -> Array:
    return propagate(Grid(own, across, down), rounds=rounds)[-1]


def _without_messages(own: Array, across: Array, down: Array, rounds: int) -> Array:
    return own.argmin(axis=-1)


def _along_rows_only(own: Array, across: Array, down: Array, rounds: int) -> Array:
    return _min_sum(own, across, 0 * down, rounds)


def _flawed_min_sum(own: Array, across: Array, down: Array, rounds: int, *, flaw: str) -> Array:
    """Pass messages in the chapter's order, with one of the mistakes that it warns of."""
    left, right, upper, lower = np.s_[:, :-1], np.s_[:, 1:], np.s_[:-1], np.s_[1:]
    back = (across, down) if flaw == "unswapped" else (across.mT, down.mT)
    routes = zip((left, upper, right, lower), (right, lower, left, upper), (across, down, *back))
    heard = np.zeros((4, *own.shape))
    for side, (senders, receivers, cost) in list(enumerate(routes)) * rounds:
        knowledge = own + heard.sum(axis=0) - (flaw != "echo") * heard[(side + 2) % 4]
        kept = heard[side][receivers] * (flaw == "adding")
        heard[side][receivers] = kept + _send_messages(knowledge[senders], cost)
    belief = heard.sum(axis=0) + own * (flaw != "no own cost")
    return belief.argmax(axis=-1) if flaw == "highest" else belief.argmin(axis=-1)


def _labelling_fault(
    labels: Array, own: Array, across: Array, down: Array, rounds: int
) -> str | None:
    wrong = np.count_nonzero(labels != _min_sum(own, across, down, rounds))
    if not wrong:
        return None
    if rounds == 0:
        return "With rounds = 0 no message is sent, so each node takes its lowest own cost."
    return (
        f"{wrong} of the {labels.size} labels differ from the exact minimum. A slip in one "
        "direction is enough, so take each of the four through the three steps: what is left out, "
        "whether the axes are swapped, and what is replaced. Then try two nodes, on paper too."
    )


def _image_and_widths(rng: Generator) -> tuple[Array, float, float]:
    return blur(rng.random((16, 12)), 0.6), rng.uniform(1.2, 1.8), rng.uniform(0.08, 0.15)


def _bilateral_filter(image: Array, place: float, tone: float) -> Array:
    return bilateral(image, spatial=(place, place), tonal=(tone, tone))


def _filter_without_tone(image: Array, place: float, tone: float) -> Array:
    return _bilateral_filter(image, place, 1e6)


def _filter_without_place(image: Array, place: float, tone: float) -> Array:
    return _bilateral_filter(image, 1e6, tone)


def _filter_without_twos(image: Array, place: float, tone: float) -> Array:
    return _bilateral_filter(image, place / np.sqrt(2), tone / np.sqrt(2))


def _filter_with_unsquared_widths(image: Array, place: float, tone: float) -> Array:
    return _bilateral_filter(image, np.sqrt(place), np.sqrt(tone))


def _filter_fault(result: Array, image: Array, place: float, tone: float) -> str | None:
    close = np.abs(result - _bilateral_filter(image, place, tone)) < 1e-4
    if close.all():
        return None
    if close[2:-2, 2:-2].all():
        return "The inside is right, and the border is not. Beyond it, repeat the edge pixels."
    if not image.min() - 1e-4 <= result.min() <= result.max() <= image.max() + 1e-4:
        return (
            "Some values lie outside the image's range, which a weighted mean never does. "
            "Is each pixel's total divided by the sum of its own weights?"
        )
    return "The values are off. Compare one pixel's 25 weights with the formula, term by term."


def _patches_and_count(rng: Generator) -> tuple[Array, int]:
    return rng.random((3, 2, 20, 6, 6)), int(rng.integers(2, 10))


def _top_mean(patches: Array, count: int) -> Array:
    return patches[:, :, :count].mean(axis=2)


def _mean_of_all(patches: Array, count: int) -> Array:
    return patches.mean(axis=2)


def _mean_of_last(patches: Array, count: int) -> Array:
    return _top_mean(patches[:, :, ::-1], count)


def _mean_of_one_more(patches: Array, count: int) -> Array:
    return _top_mean(patches, count + 1)


_SQUARE = "Square each difference, in place of taking its absolute value."
_ROWS = "The sender's labels are the rows of cost, so knowledge must run down them: give it a last axis."
_OVER_SENDER = "That minimises over the receiver's labels. Minimise over the sender's, the rows."

EXERCISES: dict[str, Exercise] = {
    "overlap_cost": Exercise(
        _two_patches,
        _overlap_cost,
        {
            "Those are rows. Side-by-side patches share columns.": _overlap_of_rows,
            "The left patch's last columns meet the right patch's first.": _overlap_of_far_sides,
            _SQUARE: _overlap_unsquared,
        },
        "The shared strip has 6 rows and 2 columns, so the sum has 12 terms.",
        library=("markov",),
    ),
    "message": Exercise(
        _one_sender,
        _message,
        {
            _ROWS: _knowledge_along_columns,
            _OVER_SENDER: _least_over_receiver,
            "These are energies, so the best is the smallest.": _greatest_over_sender,
            "That includes step 4. Here, do not subtract the smallest entry.": _send_messages,
        },
        "Try it on the diagram's numbers, where it should give 6, 4, 8.",
        library=("propagation",),
    ),
    "own_costs": Exercise(
        _keys_and_query,
        _own_costs,
        {
            "That is the distance. The cost is its square.": _own_distances,
            _SQUARE: _own_unsquared,
        },
        "Entry [y, x, a] compares keys[y, x, a] with query[y, x], over their 8 numbers.",
        library=("Index",),
    ),
    "pair_costs": Exercise(
        _patches,
        _pair_costs,
        {
            "Swap the last two axes: the left or upper node's label comes first.": (
                _pairs_with_labels_swapped
            ),
            "Those are the far sides. A patch's last columns or rows meet its neighbour's first.": (
                _pairs_of_far_sides
            ),
            "The strips are crossed: across compares columns, and down compares rows.": (
                _pairs_of_crossed_strips
            ),
            "across is right. For down, the shared strip is two rows, not two columns.": (
                _pairs_by_columns_only
            ),
        },
        "Each entry sums 12 squared differences, between two neighbouring nodes' patches.",
        points=2,
        library=("markov",),
    ),
    "send_messages": Exercise(
        _many_senders,
        _send_messages,
        {
            "Steps 1 to 3 are right. Now subtract each message's smallest entry.": _message,
            "That subtracts one minimum from them all. Each message needs its own.": (
                _send_with_one_minimum
            ),
            _ROWS: _send_along_columns,
            _OVER_SENDER: _send_least_over_receiver,
            "The roles are reversed: in cost, the sender's label is axis 2.": _send_backwards,
        },
        "On the diagram's numbers, as a grid of one node, it should give 2, 0, 4.",
        library=("propagation",),
    ),
    "min_sum": Exercise(
        _grid_without_loops,
        _min_sum,
        {
            "These are the labels of lowest own cost: no message reaches the beliefs.": (
                _without_messages
            ),
            "Messages travel along the rows only. Send them down and up too.": _along_rows_only,
            "Going left and up, swap the last two axes of the pair costs.": partial(
                _flawed_min_sum, flaw="unswapped"
            ),
            "That echoes: a sender must leave out what it heard from the receiver.": partial(
                _flawed_min_sum, flaw="echo"
            ),
            "A new message replaces the old one. Do not add them up.": partial(
                _flawed_min_sum, flaw="adding"
            ),
            "The final belief includes the node's own cost.": partial(
                _flawed_min_sum, flaw="no own cost"
            ),
            "Beliefs are energies, so take the lowest.": partial(_flawed_min_sum, flaw="highest"),
        },
        "Return one label for each node.",
        points=3,
        fault=_labelling_fault,
        trials=6,
        library=("propagate",),
    ),
    "bilateral_filter": Exercise(
        _image_and_widths,
        _bilateral_filter,
        {
            "That is a plain blur: the difference in tone has no effect.": _filter_without_tone,
            "Far neighbours count as much as near ones: place has no effect.": _filter_without_place,
            "Each exponent is divided by twice the squared width.": _filter_without_twos,
            "place and tone are widths, σ, so square them.": _filter_with_unsquared_widths,
        },
        "Return an image of the same shape.",
        points=3,
        fault=_filter_fault,
        library=("bilateral",),
    ),
    "top_mean": Exercise(
        _patches_and_count,
        _top_mean,
        {
            "That averages all the candidates. Keep the first count.": _mean_of_all,
            "The best candidates come first, not last.": _mean_of_last,
            "That averages one candidate too many.": _mean_of_one_more,
        },
        "The candidates lie along axis 2.",
    ),
}
