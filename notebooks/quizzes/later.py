"""The quizzes of chapters 07 to 11, which go beyond the papers."""

from math import sqrt

from .questions import Asked, varying


@varying(x=(1, 2, 3), a=(1, 2, 3), b=(2, 3, 4), target=(-2, -1, 1))
def backpropagation(x: int, a: int, b: int, target: int) -> Asked:
    text = (
        r"A network predicts $\hat y = b \, \mathrm{ReLU}(a x) + 5 \, \mathrm{ReLU}(c x)$, with "
        rf"$a = {a}$, $b = {b}$ and $c = -1$. The loss is $(\hat y - y)^2 / 2$. For the example "
        f"$x = {x}$, $y = {target}$, give $a$, $b$ and $c$ after one step of stochastic gradient "
        "descent with a learning rate of 0.01."
    )
    error = b * a * x - target
    return text, {"$a$": a - 0.01 * error * b * x, "$b$": b - 0.01 * error * a * x, "$c$": -1}


@varying(layers=range(2, 8), side=(3, 5, 7), channels=(4, 8, 10))
def convolutions(layers: int, side: int, channels: int) -> Asked:
    text = (
        f"A network has {layers} convolutional layers with {side}×{side} kernels and stride 1. Each "
        f"has {channels} input channels, {channels} output channels, and a bias for each output "
        "channel. Give the width of the receptive field, and the total number of parameters."
    )
    parameters = layers * channels * (side**2 * channels + 1)
    return text, {"width": layers * (side - 1) + 1, "parameters": parameters}


@varying(first=range(1, 5), second=range(5, 10), y=(3, 6, 9))
def posterior(first: int, second: int, y: int) -> Asked:
    text = (
        f"Two pixels have independent Gaussian priors, with mean 0 and variances {first} and "
        f"{second}. A camera measures their average without noise, and it is {y}. Give the "
        "posterior mean and variance of the first pixel."
    )
    total = first + second
    return text, {"mean": 2 * y * first / total, "variance": first * second / total}


@varying(a=range(10, 41, 10), b=(12, 16, 24), seen=range(21, 30, 2))
def consistency(a: int, b: int, seen: int) -> Asked:
    text = (
        f"A camera averages four pixels, and measures {seen}. A method proposes $({a}, {b}, 20, 28)$. "
        "Give the first pixel of the proposal's component in the camera's null space, and the first "
        "pixel of the nearest image that agrees with the measurement."
    )
    unseen = a - (a + b + 48) / 4
    return text, {"null-space component": unseen, "nearest image": unseen + seen}


@varying(red=range(150, 221, 10), green=(100, 120, 140), luma=(130, 165, 180))
def luma_detail(red: int, green: int, luma: int) -> Asked:
    text = (
        f"Luma is $0.299 R + 0.587 G + 0.114 B$. A pixel has $(R, G, B) = ({red}, {green}, 80)$. Give "
        f"its luma. A method raises or lowers that to {luma}, and keeps the chroma. Give the new $R$."
    )
    before = 0.299 * red + 0.587 * green + 0.114 * 80
    return text, {"luma": before, "$R$": red + luma - before}


@varying(x=range(3, 20), scale=(2, 4, 8))
def pixel_centres(x: int, scale: int) -> Asked:
    text = (
        f"Pixel centres have whole coordinates, from 0. An eye is at $x = {x}$ in a photo, which is "
        f"then enlarged {scale} times. Give the eye's new $x$."
    )
    return text, {"$x$": scale * (x + 0.5) - 0.5}


@varying(noise=(-2, -1, 1, 2), data=range(3, 9), t=(0.25, 0.5, 0.75))
def flow_path(noise: int, data: int, t: float) -> Asked:
    text = (
        f"In flow matching, a straight path runs from the noise {noise} at time 0 to the data value "
        f"{data} at time 1. Give the network's input and its target velocity at time {t}. When "
        f"sampling, the velocity at a point $S$ is ${data} - S$. Give the result of two equal "
        f"Euler steps from $S = {noise}$, from time 0 to 1."
    )
    velocity = data - noise
    return text, {"input": noise + t * velocity, "target": velocity, "result": data - velocity / 4}


@varying(tenths=range(1, 10), dark=(20, 40), gap=(10, 20, 30))
def mean_or_sample(tenths: int, dark: int, gap: int) -> Asked:
    text = (
        f"Given the input, a pixel is {dark} with probability {tenths / 10}, and otherwise "
        f"{dark + gap}. Give the expected squared error of the posterior mean, and that of a "
        "sample from the posterior."
    )
    variance = tenths * (10 - tenths) / 100 * gap**2
    return text, {"mean": variance, "sample": 2 * variance}


@varying(lead=range(2, 11), spread=(1, 2, 3), within=(1, 2))
def paired_interval(lead: int, spread: int, within: int) -> Asked:
    means = (lead - spread, lead + spread, lead)
    pairs = ", ".join(f"$({(m - within) / 10:g}, {(m + within) / 10:g})$" for m in means)
    text = (
        f"Three people have two photos each. On them, one method beats another by {pairs} dB. Give "
        "the mean lead, and the margin of its 95% confidence interval. Student's factor is 4.303 "
        "for 2 degrees of freedom, 3.182 for 3, and 2.571 for 5."
    )
    return text, {"lead": lead / 10, "margin": 4.303 * spread / 10 / sqrt(3)}


@varying(x=(2, 3), y=range(4, 10), shared=(1, 2), ridge=(1, 2, 5))
def ridge_regression(x: int, y: int, shared: int, ridge: int) -> Asked:
    text = (
        rf"Two examples have the inputs 1 and {x}, and the targets 3 and {y}. Give the weight "
        rf"$\Theta$ that minimises their sum of squared errors plus ${ridge} (\Theta - {shared})^2$."
    )
    return text, {r"$\Theta$": (3 + x * y + ridge * shared) / (1 + x**2 + ridge)}


CALCULATIONS = {
    "07": [backpropagation, convolutions],
    "08": [posterior, consistency],
    "09": [luma_detail, pixel_centres],
    "10": [flow_path, mean_or_sample],
    "11": [paired_interval, ridge_regression],
}
WHY = {
    "07": (
        "Why does a network that is trained on mean squared error give smooth faces?",
        "That loss is least for the posterior mean, which averages all the faces that fit the "
        "input. Details that differ between them cancel.",
    ),
    "08": (
        "An enlarged face shrinks back exactly to the input. Why is it still no evidence of who "
        "the person is, beyond what the input shows?",
        "Many different faces shrink to that input. The added detail comes from the prior, and "
        "processing cannot add information about the person.",
    ),
    "09": (
        "Why is detail predicted for luma only, while chroma is just interpolated?",
        "The eye sees much less detail in colour than in brightness, and most of a face's detail "
        "is in its brightness. One grey model then serves for colour photos too.",
    ),
    "10": (
        "Why does a sharp sample have a lower PSNR than a blurred mean, even with a perfect model?",
        "Its detail is drawn independently of the true detail, so their variances add. That "
        "doubles the expected squared error: the perception–distortion trade-off.",
    ),
    "11": (
        "You chose the best of forty settings by cross-validation. Why do you still need a test set?",
        "The best score tends to include a positive random error: the winner's curse. Only people "
        "who had no part in the choice give an unbiased score.",
    ),
}
