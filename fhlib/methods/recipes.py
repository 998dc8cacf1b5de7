"""One recipe for each method: its settings with their defaults, and how to fit it.

To add a method, add a class here and mark it with ``@recipe``. That lists it in ``METHODS``,
and so in ``fit``, ``fhlib compare`` and ``fhlib enhance``.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import ClassVar, TypeVar, dataclass_transform

from .. import baker_kanade, dct_inference, embedding, markov
from .._cache import cached
from ..geometry import LOW_SHAPE, SHAPE
from ..images import GREY, Array, require_count
from ..resample import PROJECTIONS, Camera, back_project, bicubic, spline
from ..two_step import TwoStep
from . import learning
from .model import Model
from .training_faces import Faces, training_faces
from .weights import SHIPPED, flow_file, load_network, load_weights, untrained_flow

Algorithm = Callable[[Array], Array]

FEWEST_FACES = 20
"""The least that ``soft`` and ``hard`` accept. Jitter cannot make up for fewer."""


@dataclass(frozen=True, kw_only=True)
class Recipe(ABC):
    """A method's settings, as fields."""

    name: ClassVar[str]

    @abstractmethod
    def fit(self, faces: Faces) -> Model:
        """Return the fitted method."""


RECIPES: dict[str, type[Recipe]] = {}
SomeRecipe = TypeVar("SomeRecipe", bound=type[Recipe])


@dataclass_transform(frozen_default=True, kw_only_default=True)
def recipe(name: str) -> Callable[[SomeRecipe], SomeRecipe]:
    """Make a class's annotated attributes its settings, and list it under ``name``."""

    def register(kind: SomeRecipe) -> SomeRecipe:
        kind.name = name
        RECIPES[name] = dataclass(frozen=True, kw_only=True)(kind)
        return kind

    return register


@dataclass(frozen=True, kw_only=True)
class ForAnyCamera(Recipe):
    """A method that works at any scale, through any camera."""

    scale: int = 4
    camera: Camera | None = None
    """If it is given, its own scale is the one that counts."""

    def camera_for(self, shape: tuple[int, ...]) -> Camera:
        """Return the camera that photographs large faces of this shape."""
        return self.camera.resized(shape) if self.camera else Camera.box(shape, self.scale)


@dataclass(frozen=True, kw_only=True)
class Interpolation(ForAnyCamera):
    """A method that learns nothing, and so takes pictures of any size."""

    @abstractmethod
    def algorithm(self, camera: Camera) -> Algorithm:
        """Return the function that enlarges this camera's pictures."""

    def fit(self, faces: Faces) -> Model:
        require_count("scale", self.scale, 1)
        whole_blocks = tuple(side + -side % self.scale for side in SHAPE)
        camera = self.camera or self.camera_for(whole_blocks)
        return Model(self.name, self.algorithm(camera), camera=camera)


@dataclass(frozen=True, kw_only=True)
class Learned(ForAnyCamera):
    """A method that learns from augmented training faces."""

    jitter: float = 4.0
    seed: int = learning.SEED

    @abstractmethod
    def learn(self, train: Array, camera: Camera) -> Algorithm:
        """Return the function that enlarges this camera's pictures of such faces."""

    def fit(self, faces: Faces) -> Model:
        train, trained_on = training_faces(faces)
        camera = self.camera_for(train.shape)
        return Model(self.name, self.learn(train, camera), trained_on, camera.low_shape, camera)


@dataclass(frozen=True, kw_only=True)
class WithPatches(Learned):
    """A method whose second step is the patch Markov network, followed by the filter."""

    examples: int = learning.SAMPLES
    key_size: int = markov.KEY_SIZE
    candidates: int = markov.CANDIDATES
    rounds: int = markov.ROUNDS
    agreement: float = markov.AGREEMENT
    bilateral: bool = TwoStep.bilateral

    def two_step(self, smooth: Algorithm, network: markov.MarkovNetwork) -> TwoStep:
        """Join the steps, with the settings that need no refit."""
        return TwoStep(
            smooth, network, self.candidates, self.rounds, self.agreement, self.bilateral
        )


@dataclass(frozen=True, kw_only=True)
class WithEigenfaces(WithPatches):
    """The whole method of Liu et al., whose first step is the global model."""

    samples: int = learning.SAMPLES
    jitter: float = learning.WIDE_JITTER
    examples: int = 1700
    """After the global model, 4,400 would add only 0.02 dB. After bicubic they add over 0.1."""

    def both_steps(self, train: Array, camera: Camera, *, rank: int, variance: float) -> TwoStep:
        """Learn the global model of rank r and noise variance σ², then what it leaves out."""
        if len(train) < FEWEST_FACES:
            raise ValueError(
                f"{self.name} needs at least {FEWEST_FACES} training faces, got {len(train)}. "
                "freeman, dct and baker-kanade learn from any number."
            )
        smooth, network, photo_solver = cached(
            learning.global_and_local,
            train,
            camera,
            rank=rank,
            variance=variance,
            samples=self.samples,
            examples=self.examples,
            key_size=self.key_size,
            jitter=self.jitter,
            seed=self.seed,
        )
        return replace(self.two_step(smooth, network), photo_solver=photo_solver)


@recipe("bicubic")
class Bicubic(Interpolation):
    """The baseline of every score."""

    def algorithm(self, camera: Camera) -> Algorithm:
        return partial(bicubic, scale=camera.scale)


@recipe("spline")
class Spline(Interpolation):
    """The interpolating cubic B-spline."""

    def algorithm(self, camera: Camera) -> Algorithm:
        return partial(spline, scale=camera.scale)


@recipe("back-projection")
class BackProjection(Interpolation):
    """Bicubic, corrected until the camera would see the input in it."""

    rounds: int = PROJECTIONS

    def algorithm(self, camera: Camera) -> Algorithm:
        return partial(back_project, rounds=self.rounds, camera=camera)


@recipe("soft")
class Soft(WithEigenfaces):
    """Liu et al., with the soft constraint of Eq. 26."""

    rank: int = 500
    variance: float = 40 * GREY**2

    def learn(self, train: Array, camera: Camera) -> Algorithm:
        return self.both_steps(train, camera, rank=self.rank, variance=self.variance)


@recipe("hard")
class Hard(WithEigenfaces):
    """Liu et al., with the hard constraint of Eq. 23."""

    rank: int = 2000

    def learn(self, train: Array, camera: Camera) -> Algorithm:
        pixels = camera(train[0]).size
        why = (
            "The hard constraint needs an eigenface for each small pixel, and many to spare: "
            f"try rank={round(1.3 * pixels)} or more, or use soft."
        )
        require_count("rank", self.rank, pixels, why=why)
        return self.both_steps(train, camera, rank=self.rank, variance=0)


@recipe("freeman")
class Freeman(WithPatches):
    """The paper's baseline: the Markov network on top of bicubic."""

    def learn(self, train: Array, camera: Camera) -> Algorithm:
        smooth = partial(bicubic, scale=camera.scale)
        network = cached(
            learning.markov_network,
            train,
            camera,
            smooth,
            examples=self.examples,
            key_size=self.key_size,
            jitter=self.jitter,
            seed=self.seed,
            store_mirrors=False,
        )
        return self.two_step(smooth, network)


@recipe("baker-kanade")
class BakerKanadeRecipe(Learned):
    """Gradients copied by parent structure."""

    prior_weight: float = baker_kanade.PRIOR_WEIGHT
    samples: int = 2400

    def learn(self, train: Array, camera: Camera) -> Algorithm:
        return cached(
            learning.parent_structures,
            train,
            camera,
            prior_weight=self.prior_weight,
            samples=self.samples,
            jitter=self.jitter,
            seed=self.seed,
        )


@recipe("dct")
class Dct(Learned):
    """Zhang and Cham's method."""

    size: int | None = dct_inference.SIZE
    by_position: bool = False
    domain: str = dct_inference.DOMAINS[0]
    neighbours: int | None = None
    """By default 16 cluster means, or 40 single blocks, which are noisier."""
    balance: float = embedding.BALANCE
    ridge: float = embedding.RIDGE
    rounds: int = embedding.ROUNDS
    samples: int = 1600

    def learn(self, train: Array, camera: Camera) -> Algorithm:
        learner = cached(
            learning.block_dictionary,
            train,
            camera,
            size=self.size,
            by_position=self.by_position,
            domain=self.domain,
            samples=self.samples,
            jitter=self.jitter,
            seed=self.seed,
        )
        usual = 40 if self.by_position or self.size is None else dct_inference.NEIGHBOURS
        is_the_papers = camera.scale == 4 and camera.sigma == 0
        return replace(
            learner,
            camera=None if is_the_papers else camera,
            neighbours=usual if self.neighbours is None else self.neighbours,
            balance=self.balance,
            ridge=self.ridge,
            rounds=self.rounds,
        )


@recipe("network")
class NetworkRecipe(Recipe):
    """The residual network. It comes trained, at scale 4."""

    weights: str | Path | None = None

    def fit(self, faces: Faces) -> Model:
        network, trained_on = load_network(self.weights or SHIPPED)
        return Model(self.name, network, trained_on, LOW_SHAPE, Camera.box(SHAPE))


@recipe("flow")
class FlowRecipe(Recipe):
    """The flow sampler. It comes trained, at scales 4 and 8. One step gives the mean face."""

    scale: int = 4
    steps: int = 16
    seed: int = 0
    weights: str | Path | None = None

    def fit(self, faces: Faces) -> Model:
        require_count("steps", self.steps, 1, 1000)
        require_count("seed", self.seed, 0)
        flow, camera = untrained_flow(self.scale), Camera.box(SHAPE, self.scale)
        weights, trained_on = load_weights(self.weights or flow_file(self.scale))
        if "from_coarse" not in weights:
            raise ValueError(f"{self.weights} is not a file that the sampler's training wrote.")
        flow = replace(flow, weights=weights, steps=self.steps, seed=self.seed)
        return Model(self.name, flow, trained_on, camera.low_shape, camera)
