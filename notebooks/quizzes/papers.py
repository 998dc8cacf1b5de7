"""The quizzes of chapters 00 to 06, which follow the two papers."""

from math import exp, log10

from .questions import Asked, varying


@varying(error=range(4, 11), bicubic=range(11, 19))
def peak_signal_to_noise(error: int, bicubic: int) -> Asked:
    text = (
        f"White is 255. A result has a root mean squared error of {error} grey levels, and bicubic "
        f"interpolation has {bicubic}. Give the result's PSNR, and its gain over bicubic, in dB."
    )
    return text, {"PSNR": 20 * log10(255 / error), "gain": 20 * log10(bicubic / error)}


@varying(rows=range(3, 9), cols=range(2, 7), scale=(2, 3, 4))
def null_space(rows: int, cols: int, scale: int) -> Asked:
    text = (
        f"A camera averages each {scale}×{scale} block of a {cols * scale}×{rows * scale} image. "
        "Write it as a matrix $A$. Give the rank of $A$, and the dimension of its null space."
    )
    return text, {"rank": rows * cols, "dimension": rows * cols * (scale**2 - 1)}


@varying(a=(6, 8, 10, 12), b=(1, 3, 5), c=(2, 4, 6), d=(3, 7, 9))
def projection(a: int, b: int, c: int, d: int) -> Asked:
    text = (
        "Images of four pixels have the mean $(5, 5, 5, 5)$, and the first two eigenfaces "
        "$(1, 1, 1, 1) / 2$ and $(1, 1, -1, -1) / 2$. Give the coefficients $X_1$ and $X_2$ of the "
        f"image $({a}, {b}, {c}, {d})$, and the sum of the squared errors of its reconstruction."
    )
    error = ((a - b) ** 2 + (c - d) ** 2) / 2
    return text, {"$X_1$": (a + b + c + d - 20) / 2, "$X_2$": (a + b - c - d) / 2, "error": error}


@varying(first=(16, 25, 36), second=(4, 9), x=range(3, 13, 3), y=range(2, 7))
def mahalanobis(first: int, second: int, x: int, y: int) -> Asked:
    text = (
        f"A data set's covariance matrix has the eigenvalues {first}, {second} and 1. What "
        "fraction of the variance does the first principal component explain? Give the squared "
        f"Mahalanobis distance from the mean of a point whose coefficients are $({x}, {y}, 0)$."
    )
    distance = x**2 / first + y**2 / second
    return text, {"fraction": first / (first + second + 1), "squared distance": distance}


@varying(prior=(1, 2, 4), c=(2, 3), noise=(1, 2, 4), y=range(6, 25, 6))
def soft_constraint(prior: int, c: int, noise: int, y: int) -> Asked:
    text = (
        f"A coefficient $X$ has a Gaussian prior with mean 0 and variance {prior}. We observe "
        f"${c} X$ plus Gaussian noise of variance {noise}, and the observation is {y}. Give the "
        "MAP estimate of $X$, and its limit as the noise variance goes to zero."
    )
    return text, {"estimate": prior * c * y / (prior * c**2 + noise), "limit": y / c}


@varying(first=range(4, 10), second=(1, 2, 3), y=range(10, 31, 5))
def hard_constraint(first: int, second: int, y: int) -> Asked:
    text = (
        f"$X_1$ and $X_2$ are independent Gaussians with mean 0 and variances {first} and {second}. "
        f"Give their most probable values under the hard constraint $X_1 + X_2 = {y}$."
    )
    return text, {"$X_1$": y * first / (first + second), "$X_2$": y * second / (first + second)}


@varying(a=range(1, 7), b=range(1, 5), c=range(1, 6), change=(2, 3, 4))
def min_sum(a: int, b: int, c: int, change: int) -> Asked:
    text = (
        "Three nodes form a chain, and each takes label A or B. Their unary costs for (A, B) are "
        f"$(0, {a})$, $({b}, 0)$ and $(0, {c})$. Neighbours with different labels cost {change}, "
        "and with equal labels nothing. Give the min-sum message from node 1 to node 2 for label B, "
        "without normalising, and the lowest energy of the whole chain."
    )
    from_first, from_last = min(a, change), min(c, change)
    return text, {"message": from_first, "energy": min(b, from_first + from_last)}


@varying(centre=range(40, 101, 10), near=(5, 10, 15), far=(30, 40, 50))
def bilateral_filter(centre: int, near: int, far: int) -> Asked:
    text = (
        f"Three pixels in a row have the values {centre - near}, {centre} and {centre + far}. A "
        "bilateral filter has spatial weights 1, 2 and 1, and a Gaussian range weight with a "
        "standard deviation of 10. Give the new value of the middle pixel. Give it also for an "
        "ordinary blur with the same spatial weights."
    )
    left, right = exp(-(near**2) / 200), exp(-(far**2) / 200)
    bilateral = centre + (far * right - near * left) / (left + 2 + right)
    return text, {"bilateral": bilateral, "blur": centre + (far - near) / 4}


@varying(a=range(1, 5), b=range(1, 5), first=range(2, 6), last=range(-3, 0))
def gauss_newton(a: int, b: int, first: int, last: int) -> Asked:
    text = (
        "A warp has one parameter, $p$. At three pixels, the warped image minus the template is "
        f"$({first}, 1, {last})$, and the derivatives of the warped image with respect to $p$ are "
        f"$({a}, 2, {-b})$. Give the Gauss–Newton step for $p$."
    )
    return text, {"step": -(a * first + 2 - b * last) / (a**2 + 4 + b**2)}


@varying(left=range(10, 41, 10), width=(8, 12, 16), tilt=(-4, 4, 8), x=(10, 30), y=(10, 20, 30))
def affine_warp(left: int, width: int, tilt: int, x: int, y: int) -> Asked:
    text = (
        "An affine warp takes the points $(0, 0)$, $(40, 0)$ and $(0, 40)$ to "
        f"$({left}, 20)$, $({left + width}, {20 + tilt})$ and $({left - 4}, 32)$. "
        f"Where does it take $({x}, {y})$?"
    )
    return text, {"$x$": left + (x * width - y * 4) / 40, "$y$": 20 + (x * tilt + y * 12) / 40}


@varying(dark=range(1, 9), step=range(2, 9))
def dct_energy(dark: int, step: int) -> Asked:
    text = (
        f"The left half of a 4×4 block has the value {dark}, and the right half {dark + step}. For "
        "the orthonormal DCT, give the DC coefficient, and the sum of the squares of the 15 AC "
        "coefficients. You need not compute those one by one."
    )
    return text, {"DC": 4 * dark + 2 * step, "sum": 4 * step**2}


@varying(x=range(1, 6), y=range(0, 4), first=(10, 20, 30), second=(50, 70))
def embedding(x: int, y: int, first: int, second: int) -> Asked:
    text = (
        f"A blurred block has the features $({x}, {y})$. Its two nearest dictionary entries have "
        f"$(0, 0)$ and $(6, 2)$, and their sharp versions are the numbers {first} and {second}. "
        "Give the weights, summing to one, that reconstruct the features with the least squared "
        "error, and the sharp value that they predict."
    )
    weight = (6 * x + 2 * y) / 40
    sharp = first + weight * (second - first)
    return text, {"$w_1$": 1 - weight, "$w_2$": weight, "sharp value": sharp}


@varying(tenths=(2, 3, 4, 6, 7, 8), mean=(2, 3, 4), x=(0.5, 1, 2, 2.5))
def responsibility(tenths: int, mean: int, x: float) -> Asked:
    text = (
        f"A mixture has two Gaussian components of variance 1, with means 0 and {mean} and weights "
        f"{tenths / 10} and {(10 - tenths) / 10}. Give the first one's responsibility for $x = {x}$."
    )
    first, second = tenths * exp(-(x**2) / 2), (10 - tenths) * exp(-((x - mean) ** 2) / 2)
    return text, {"responsibility": first / (first + second)}


@varying(a=(2, 3, 4), b=(-2, -1, 1, 2), c=(1, 2, 3), noise=(-2, -1, 2))
def cholesky_sample(a: int, b: int, c: int, noise: int) -> Asked:
    text = (
        f"Two Gaussian variables have mean 10, variances {a**2} and {b**2 + c**2}, and covariance "
        f"{a * b}. Find the lower Cholesky factor of their covariance matrix, and give the sample "
        f"that it makes from the standard normal draw $(1, {noise})$."
    )
    return text, {"first": 10 + a, "second": 10 + b + c * noise}


CALCULATIONS = {
    "00": [peak_signal_to_noise, null_space],
    "01": [projection, mahalanobis],
    "02": [soft_constraint, hard_constraint],
    "03": [min_sum, bilateral_filter],
    "04": [gauss_newton, affine_warp],
    "05": [dct_energy, embedding],
    "06": [responsibility, cholesky_sample],
}
WHY = {
    "00": (
        "Why is super-resolution an ill-posed problem, and what does a prior do about it?",
        "Adding any image from the null space leaves the small image unchanged, so the solution "
        "is not unique. A prior says which of the solutions are probable.",
    ),
    "01": (
        "Why are eigenfaces computed from the Gram matrix, and not from the covariance matrix?",
        "With fewer faces than pixels it is much smaller. It has the same non-zero eigenvalues, up "
        "to a constant factor, and each of its eigenvectors weights the faces to give an eigenface.",
    ),
    "02": (
        "Why does the hard constraint do worst when there are as many eigenfaces as small pixels?",
        "The system is square, so the data alone fix the solution and the prior has no effect. Its "
        "smallest singular values are tiny, and dividing by them amplifies noise and model error.",
    ),
    "03": (
        "Why is belief propagation exact on a chain, but only approximate on a grid?",
        "On a chain, the messages into a node summarise separate parts of the graph. A grid has "
        "cycles, so the same costs reach a node by several paths, and are counted more than once.",
    ),
    "04": (
        "Why can Lucas–Kanade fail from a distant start? Name one remedy.",
        "Its linearisation holds only for small shifts, so it can end in a wrong local minimum. "
        "Random restarts or a coarse-to-fine search help.",
    ),
    "05": (
        "Why does a method that treats each block alone make visible seams? What reduces them?",
        "Neighbouring blocks have independent errors, so they disagree at their boundary. A lapped "
        "transform's basis functions overlap, and its postfilter smooths across the boundary.",
    ),
    "06": (
        "What do the two steps of expectation–maximisation compute, and what is guaranteed?",
        "The E step computes the responsibilities, and the M step refits each component with "
        "them as weights. The likelihood never falls, but may reach only a local maximum.",
    ),
}
