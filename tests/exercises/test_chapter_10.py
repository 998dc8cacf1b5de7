"""Chapter 10's checkers, with right answers and slips as students write them."""

from itertools import accumulate

import numpy as np
from answers import answers_test
from scipy.special import logsumexp, softmax

from fhlib.resample import Camera, downsample, nearest


def end(states, t, examples, power=2):
    scores = -(np.subtract.outer(states, t * examples) ** 2) / (2 * (1 - t) ** power)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights @ examples / weights.sum(axis=1)


def velocity_by_lines(states, t, examples):
    velocities = []
    for state in states:
        starts = (state - t * examples) / (1 - t)
        velocities.append(np.average(examples - starts, weights=softmax(-(starts**2) / 2)))
    return velocities


def velocity_by_logarithms(states, t, examples):
    scores = -0.5 * ((states - t * examples[:, None]) / (1 - t)) ** 2
    return (examples @ np.exp(scores - logsumexp(scores, axis=0)) - states) / (1 - t)


def velocity_that_underflows(states, t, examples):
    weights = np.exp(-((states[:, None] - t * examples) ** 2) / (2 * (1 - t) ** 2))
    return (weights @ examples / weights.sum(axis=1) - states) / (1 - t)


def path(velocity, start, steps, times=None, stride=None):
    states = [start]
    for t in np.linspace(0, 1, steps, endpoint=False) if times is None else times:
        states.append(states[-1] + velocity(states[-1], t) * (stride or 1 / steps))
    return states


def path_in_an_array(velocity, start, steps):
    states = np.empty((steps + 1, *start.shape))
    states[0] = start
    for i in range(steps):
        states[i + 1] = states[i] + velocity(states[i], i / steps) / steps
    return states


def path_in_place(velocity, state, steps, keep=np.copy):
    states = [keep(state)]
    for i in range(steps):
        state += velocity(state, i / steps) / steps
        states.append(keep(state))
    return states


def project(image, scale):
    blocks = image.reshape(-1, scale, image.shape[1] // scale, scale)
    return (blocks - blocks.mean(axis=(1, 3), keepdims=True)).reshape(image.shape)


def project_by_matrix(image, scale):
    A = Camera.box(image.shape, scale).matrix
    return image - scale**2 * (A.T @ (A @ image.ravel())).reshape(image.shape)


def keep(image, scale):
    return image


def sample(flow, low, noise, steps, first=project, each=project, last=keep):
    def velocity(state, t):
        return each(flow.velocity(state, t, low), flow.scale)

    state = path(velocity, first(noise, flow.scale), steps)[-1]
    return flow.base(low) + flow.unit(low) * last(state, flow.scale)


def sample_by_projecting_states(flow, low, noise, steps):
    state = project(noise, flow.scale)
    for i in range(steps):
        state = project(state + flow.velocity(state, i / steps, low) / steps, flow.scale)
    return state * flow.unit(low) + flow.base(low)


def sample_in_grey_values(flow, low, noise, steps):
    base, unit = flow.base(low), flow.unit(low)
    face = base + project(unit * noise, flow.scale)
    for i in range(steps):
        face += (
            project(flow.velocity((face - base) / unit, i / steps, low), flow.scale) * unit / steps
        )
    return face


RIGHT = {
    "expected_end": [
        lambda s, v, t: s + (1 - t) * v,
        lambda s, v, t: s + v - t * v,
        lambda s, v, t: s - v * (t - 1),
    ],
    "toy_velocity": [
        velocity_by_lines,
        velocity_by_logarithms,
        lambda states, t, examples: (end(states, t, examples) - states) / (1 - t),
    ],
    "flow_loss": [
        lambda v, a, b, t: np.square(v(a + t * (b - a), t) - b + a).mean(),
        lambda v, a, b, t: np.linalg.norm(b - a - v((1 - t) * a + t * b, t)) ** 2 / a.size,
        lambda v, a, b, t: np.mean((v(b - (1 - t) * (b - a), t) + a - b) ** 2),
    ],
    "euler_path": [
        path,
        path_in_an_array,
        path_in_place,
        lambda v, x, n: list(accumulate(range(n), lambda s, i: s + v(s, i / n) / n, initial=x)),
    ],
    "remove_block_means": [
        project,
        project_by_matrix,
        lambda image, s: image - np.kron(downsample(image, scale=s), np.ones((s, s))),
    ],
    "flow_sample": [sample, sample_by_projecting_states, sample_in_grey_values],
}
SLIPS = {
    "expected_end": [
        (lambda s, v, t: s + t * v, "Not mended"),
        (lambda s, v, t: s + v, "only at time 0"),
        (lambda s, v, t: s - t * v, "already the end"),
    ],
    "toy_velocity": [
        (end, "expected end"),
        (lambda states, *a: end(states, *a) - states, "time left"),
        (lambda states, t, examples: (end(states, t, examples, 1) - states) / (1 - t), "variance"),
        (velocity_that_underflows, "softmax"),
    ],
    "flow_loss": [
        (lambda v, a, b, t: np.mean((v(t * a + (1 - t) * b, t) - b + a) ** 2), "backwards"),
        (lambda v, a, b, t: np.mean((v(a + t * (b - a), t) - b) ** 2), "detail − noise"),
        (lambda v, a, b, t: np.sum((v(a + t * (b - a), t) - b + a) ** 2), "mean"),
    ],
    "euler_path": [
        (lambda v, x, n: path(v, x, n, times=np.arange(1, n + 1) / n), "at its start"),
        (lambda v, x, n: path(v, x, n, times=np.linspace(0, 1, n)), "reach 1"),
        (lambda *a: path(*a, stride=1), "lasts"),
        (lambda *a: path(*a)[1:], "start first"),
        (lambda *a: path(*a)[-1], "every state"),
        (lambda *a: path_in_place(*a, keep=np.asarray), "+="),
    ],
    "remove_block_means": [
        (lambda image, s: project(image, 4), "scale 4 only"),
        (lambda image, s: image - image.mean(), "Each block"),
        (lambda image, s: nearest(downsample(image, scale=s), scale=s), "what is left"),
    ],
    "flow_sample": [
        (lambda *a: sample(*a, first=keep), "starting noise"),
        (lambda *a: sample(*a, each=keep), "each velocity"),
        (lambda *a: sample(*a, each=keep, last=project), "on the way"),
        (lambda *a: sample(*a, first=keep, each=keep, last=project), "too late"),
        (lambda *a: sample(*a).clip(0, 1), "Do not clip"),
        (lambda f, low, *a: (sample(f, low, *a) - f.base(low)) / f.unit(low), "into a face"),
    ],
}
test_answers = answers_test("10", RIGHT, SLIPS)
