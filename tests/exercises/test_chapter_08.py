"""Chapter 08's checkers, with right answers and slips as students write them."""

import numpy as np
from answers import answers_test
from scipy import stats

from fhlib.exercises import EXERCISES
from fhlib.resample import downsample, nearest


def gain(C, variances, noise):
    prior = np.diag(variances)
    return prior @ C.T @ np.linalg.inv(C @ prior @ C.T + noise * np.eye(len(C)))


def gain_by_pseudo_inverse(C, variances, noise):
    wide = np.hstack([C * variances**0.5, noise**0.5 * np.eye(len(C))])
    return variances[:, None] ** 0.5 * np.linalg.pinv(wide)[: len(variances)]


def gain_by_svd(C, variances, noise):
    left, sizes, right = np.linalg.svd(C * variances**0.5, full_matrices=False)
    return (right * variances**0.5).T * (sizes / (sizes**2 + noise)) @ left.T


def draws(y, C, variances, noise, count, rng, prior_power=0.5, sigma=np.sqrt, sign=1):
    X0 = rng.normal(0, variances**prior_power, (count, len(variances)))
    noisy = y + rng.normal(0, sigma(noise), (count, len(y)))
    return X0 + sign * (noisy - X0 @ C.T) @ gain(C, variances, noise).T


def draws_by_covariance(y, C, variances, noise, count, rng):
    G, prior = gain(C, variances, noise), np.diag(variances)
    return rng.multivariate_normal(G @ y, prior - G @ C @ prior, count)


def draws_in_a_loop(y, C, variances, noise, count, rng):
    G, rows = gain(C, variances, noise), []
    for _ in range(count):
        X0 = variances**0.5 * rng.standard_normal(len(variances))
        rows.append(X0 + G @ (y - C @ X0 - noise**0.5 * rng.standard_normal(len(y))))
    return rows


def ranks(truth, samples, axis=0, back=1):
    s = samples if axis is None else np.sort(samples, axis=axis)
    return [np.mean((s[i] < truth) & (truth < s[-i - back])) for i in range(len(s) // 2)]


def ranks_by_counting(truth, samples):
    depth = np.minimum((samples < truth).sum(0), (samples > truth).sum(0))
    return np.array([(depth > i).mean() for i in range(len(samples) // 2)])


def ranks_by_quantile(truth, samples):
    tails = np.arange(len(samples) // 2) / (len(samples) - 1)
    lows, highs = np.quantile(samples, [tails, 1 - tails], axis=0)
    return [np.mean(truth.clip(*ends) == truth) for ends in zip(lows, highs)]


def means(image):
    return nearest(downsample(image))


def closest(gallery, probes):
    return np.linalg.norm(probes[:, None] - gallery, axis=-1).argmin(axis=1)


RIGHT = {
    "sample_range": [
        lambda s: (np.sort(s, axis=0)[0], np.sort(s, axis=0)[-1]),
        lambda s: (s.min(axis=0), s.max(axis=0)),
        lambda s: tuple(np.quantile(s, [0, 1], axis=0)),
    ],
    "posterior_gain": [gain, gain_by_pseudo_inverse, gain_by_svd],
    "posterior_draws": [draws, draws_by_covariance, draws_in_a_loop],
    "rank_coverage": [ranks, ranks_by_counting, ranks_by_quantile],
    "coverage": [
        lambda t, m, d: ((m - 1.96 * d < t) & (t < m + 1.96 * d)).sum() / t.size,
        lambda t, m, d: 1 - np.mean(((t - m) / d) ** 2 > 1.96**2),
        lambda t, m, d: np.mean(abs(stats.norm.cdf(t, m, d) - 0.5) < stats.norm.cdf(1.96) - 0.5),
    ],
    "swap_detail": [
        lambda host, donor: donor + means(host - donor),
        lambda host, donor: host - (host - means(host)) + (donor - means(donor)),
        lambda host, donor: donor + np.kron(downsample(host) - downsample(donor), np.ones((4, 4))),
    ],
    "recognition_rate": [
        lambda g, names, p, true: (names[closest(g, p)] == true).mean(),
        lambda g, names, p, true: sum(names[i] == t for i, t in zip(closest(g, p), true)) / len(p),
        lambda g, names, p, true: np.mean(names[(2 * p @ g.T - (g**2).sum(1)).argmax(1)] == true),
    ],
}
SLIPS = {
    "sample_range": [
        (lambda s: (np.sort(s)[0], np.sort(s)[-1]), "Not mended"),
        (lambda s: (s[0], s[-1]), "first sample"),
        (lambda s: (np.sort(s, axis=1)[0], np.sort(s, axis=1)[-1]), "different sample"),
    ],
    "posterior_gain": [
        (lambda C, v, noise: gain(C, v, 0), "Add the noise"),
        (lambda C, v, noise: gain(C, v, noise**2), "do not square"),
        (lambda C, v, noise: (C * v).T @ np.linalg.inv(C * v @ C.T + noise), "diagonal only"),
        (lambda *a: gain(*a).T, "transposed"),
    ],
    "posterior_draws": [
        (lambda *a: draws(*a, sigma=lambda noise: 0), "needs its noise"),
        (lambda *a: draws(*a, sigma=lambda noise: noise), "needs σ"),
        (lambda *a: draws(*a, prior_power=1), "square roots"),
        (lambda *a: draws(*a, prior_power=0), "unit variance"),
        (lambda *a: draws(*a, sign=-1), "mean is not"),
        (lambda y, C, v, noise, count, rng: [gain(C, v, noise) @ y] * count, "the same"),
        (lambda *a: draws(*a).T, "Expected shape"),
    ],
    "rank_coverage": [
        (lambda *a: ranks(*a, axis=None), "Sort"),
        (lambda *a: ranks(*a, axis=-1), "axis 0"),
        (lambda *a: ranks(*a, back=0), "off by one"),
        (lambda *a: ranks(*a)[::-1], "widest"),
        (lambda *a: 100 * ranks_by_counting(*a), "percentage"),
    ],
    "coverage": [
        (lambda t, m, d: np.mean(t - m < 1.96 * d), "absolute"),
        (lambda t, m, d: np.mean(abs(t - m) < d), "not one"),
        (lambda t, m, d: 100 * np.mean(abs(t - m) < 1.96 * d), "percentage"),
    ],
    "swap_detail": [
        (lambda host, donor: host + means(donor - host), "swapped"),
        (lambda host, donor: host + donor - means(donor), "own detail"),
        (lambda host, donor: donor + means(host), "subtract its block means"),
    ],
    "recognition_rate": [
        (lambda g, names, p, true: (names[closest(g, p)] == true).sum(), "not a count"),
        (lambda g, names, p, true: (closest(g, p) == true).mean(), "not gallery indices"),
        (lambda g, names, p, true: names[closest(g, p)] == true, "one number"),
    ],
}
test_answers = answers_test("08", RIGHT, SLIPS)


def test_the_sampler_is_tried_with_and_without_noise():
    exercise = EXERCISES["posterior_draws"]
    noises = [exercise.arguments(trial)[3] for trial in range(exercise.trials)]
    assert min(noises) == 0 and max(noises) > 1
