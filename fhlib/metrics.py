"""How close a result is to the truth. All measures but realism give one value an image."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy import fft, special
from skimage.metrics import structural_similarity

from .geometry import LOW_TEMPLATE, eye_distance
from .images import Array, as_grey, as_image
from .resample import bicubic, blur


def _pair(truth: ArrayLike, result: ArrayLike) -> tuple[Array, Array]:
    truth, result = as_image(as_grey(truth)), as_image(as_grey(result))
    if truth.shape != result.shape:
        raise ValueError(
            f"The truth has shape {truth.shape} and the result {result.shape}. "
            "Compare images of one size, in stacks of one length."
        )
    return truth, result


def psnr(truth: ArrayLike, result: ArrayLike) -> Array:
    """Peak signal-to-noise ratio in decibels. Higher is closer; identical is infinite.

    It is −10·log₁₀ of the mean squared error, with white as 1.

    Parameters
    ----------
    truth, result : (..., rows, cols)
        Grey images, or stacks of one length.

    Returns
    -------
    (...)

    Examples
    --------
    >>> round(float(psnr(np.zeros((4, 4)), np.full((4, 4), 0.1))), 3)
    20.0
    """
    truth, result = _pair(truth, result)
    with np.errstate(divide="ignore"):
        return -10 * np.log10(np.mean((truth - result) ** 2, axis=(-2, -1), dtype=np.float64))


def gain(truth: ArrayLike, result: ArrayLike, low: ArrayLike) -> Array:
    """Decibels of PSNR by which a result beats the bicubic enlargement of the same input.

    Both are clipped to 0–1 first, as a screen would clip them.

    Parameters
    ----------
    truth, result : (..., rows, cols)
        The true large images, and a method's.
    low : (..., rows / scale, cols / scale)
        The small images that the method was given.

    Returns
    -------
    (...)

    Examples
    --------
    >>> truth, low = np.full((8, 8), 0.5), np.full((2, 2), 0.4)
    >>> round(float(gain(truth, np.full((8, 8), 0.49), low)), 2)
    20.0
    """
    (truth, result), low = _pair(truth, result), as_image(as_grey(low))
    plain = bicubic(low, scale=max(truth.shape[-1] // low.shape[-1], 1))
    if plain.shape != truth.shape:
        raise ValueError(
            f"low has shape {low.shape}, which is no whole fraction of the truth's {truth.shape}."
        )
    return psnr(truth, result.clip(0, 1)) - psnr(truth, plain.clip(0, 1))


def ssim(truth: ArrayLike, result: ArrayLike) -> Array:
    """Structural similarity with a Gaussian window of σ = 1.5. Identical is 1.

    Parameters
    ----------
    truth, result : (..., rows, cols)
        Grey images of at least 11 × 11 pixels, or stacks of one length.

    Returns
    -------
    (...)
    """

    def one(a: Array, b: Array) -> float:
        return structural_similarity(
            a, b, data_range=1, gaussian_weights=True, use_sample_covariance=False
        )

    return np.vectorize(one, otypes=[float], signature="(r,c),(r,c)->()")(*_pair(truth, result))[()]


def detail(truth: ArrayLike, result: ArrayLike) -> Array:
    """High-band energy of the result over the truth's: below 1 is too smooth, above 1 noisy.

    The high band is what a Gaussian blur of σ = 1 removes. The measure says how much
    detail there is, not whether it is the right detail.

    Parameters
    ----------
    truth, result : (..., rows, cols)
        Grey images, or stacks of one length.

    Returns
    -------
    (...)
    """
    true, found = (np.sum((x - blur(x, 1)) ** 2, axis=(-2, -1)) for x in _pair(truth, result))
    with np.errstate(divide="ignore", invalid="ignore"):
        return found.astype(np.float64) / true


def landmark_error(found: ArrayLike, true: ArrayLike) -> Array:
    """Mean distance from found landmarks to true ones, in pixels of the 24×32 template.

    The face is scaled until its true eyes are 9 pixels apart, so its size does not matter.

    Parameters
    ----------
    found, true : (..., 3, 2)
        Left eye, right eye and mouth, as (x, y). The leading axes broadcast.

    Returns
    -------
    (...)

    Examples
    --------
    >>> true = np.array([[0, 0], [18, 0], [9, 20]])
    >>> float(landmark_error(true + [3, 4], true))
    2.5
    """
    found, true = np.asarray(found, float), np.asarray(true, float)
    if found.shape[-2:] != (3, 2) or true.shape[-2:] != (3, 2):
        raise ValueError(f"Expected landmarks (..., 3, 2), got {found.shape} and {true.shape}.")
    if not np.all(eye_distance(true) > 0):
        raise ValueError("The true eyes must be two different, finite points.")
    pixels = np.linalg.norm(found - true, axis=-1).mean(axis=-1)
    return pixels * eye_distance(LOW_TEMPLATE) / eye_distance(true)


def mean_interval(values: ArrayLike, people: ArrayLike) -> tuple[float, float]:
    """Return the mean over people, and the half-width of its 95% Student interval.

    Photos of one person are not independent, so each person counts once. The half-width is
    NaN for one person.

    Parameters
    ----------
    values, people : (n,)
        A measure of each photo, and who is in it.

    Examples
    --------
    >>> mean, margin = mean_interval([1.0, 1.0, 2.0, 3.0], ["a", "a", "b", "c"])
    >>> mean, round(margin, 2)
    (2.0, 2.48)
    """
    if np.ndim(values) != 1 or np.shape(values) != np.shape(people) or np.size(values) == 0:
        raise ValueError(
            f"Expected one person for each value, got {np.shape(people)} and {np.shape(values)}."
        )
    _, person = np.unique(people, return_inverse=True)
    means = np.bincount(person, weights=np.asarray(values)) / np.bincount(person)
    count = len(means)
    if count < 2:
        return float(means[0]), np.nan
    margin = special.stdtrit(count - 1, 0.975) * means.std(ddof=1) / np.sqrt(count)
    return float(means.mean()), float(margin)


def _quantiles(rows: Array) -> Array:
    """Sum up each row's distribution by 256 evenly spaced quantiles."""
    return np.sort(rows)[:, np.arange(1, 512, 2) * rows.shape[1] // 512]


def _patch_coefficients(images: Array) -> Array:
    """Return (15, patches): every DCT coefficient but DC, for patches of 4 × 4 pixels."""
    # A stride of 3 samples a camera's blocks of 2, 4 or 8 pixels at every offset.
    patches = sliding_window_view(images, (4, 4), axis=(-2, -1))[..., ::3, ::3, :, :]
    dct = fft.dct(np.eye(4, dtype=np.float32), axis=0, norm="ortho")
    return np.kron(dct, dct)[1:] @ patches.reshape(-1, 16).T


def _coherence(images: Array) -> Array:
    """Return (1, patches): 1 where the fine gradients share one direction, and 0 where they do not.

    Unrelated patches of real detail have the right coefficients, but do not line up into clean edges.
    """
    down, across = np.gradient(images - blur(images, 1), axis=(-2, -1))
    xx, yy, xy = (blur(x, 2)[..., ::3, ::3] for x in (across**2, down**2, across * down))
    return (np.hypot(xx - yy, 2 * xy) / (xx + yy + 0.001)).reshape(1, -1)


def _texture(images: ArrayLike) -> list[Array]:
    stack = as_image(as_grey(images))
    if stack.size == 0 or min(stack.shape[-2:]) < 4:
        raise ValueError(f"Expected images of at least 4 × 4 pixels, got shape {stack.shape}.")
    stack = stack / (stack.std(axis=(-2, -1), keepdims=True) + 0.01)  # Ignore contrast.
    return [_quantiles(_patch_coefficients(stack)), _quantiles(_coherence(stack))]


def realism(truth: ArrayLike, results: ArrayLike) -> float:
    """How far the texture of a set of results is from that of true photos. Lower is better.

    This is a sliced Wasserstein distance between the two sets' patches. Half of it is along the
    4 × 4 DCT's patterns, and half along the coherence of fine edges; each half is divided by the
    distance from the truth to flat grey. No result is compared with its own truth, and nothing
    is random. It sees blur, noise, blocks and ragged edges, but not a misshapen face.

    Parameters
    ----------
    truth : (n, rows, cols)
        True photos.
    results : (m, rows, cols)
        The images to judge, of any people and in any order.

    Returns
    -------
    float
        One value for the whole set: 0 for the truth itself, and 1 for flat grey.

    Examples
    --------
    >>> truth = np.random.default_rng(0).random((3, 16, 16))
    >>> round(realism(truth, truth[::-1]), 3), round(realism(truth, np.zeros((16, 16))), 3)
    (0.0, 1.0)
    """
    true, found = _texture(truth), _texture(results)
    if np.abs(true[0]).mean() < 1e-4:
        raise ValueError("The true images are flat, so they have no texture to compare with.")
    return float(np.mean([abs(b - a).mean() / abs(a).mean() for a, b in zip(true, found)]))
