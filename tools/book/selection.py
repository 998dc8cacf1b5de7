"""Choosing which settings of a live picture the book draws, when there are too many for all."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, product
from typing import Self

Setting = tuple[int, ...]
"""The number of the stop at which each control stands."""

_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_SPOKEN = {word: float(n) for n, word in enumerate(_WORDS.split())} | {"half": 0.5, "twenty": 20}
_NUMBER = r"-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?"
_NO_SETTING = re.compile(  # Code, displayed formulas, addresses and references.
    r"```.*?```|\$\$.*?\$\$|\]\(.*?\)|(?:eq\.|fig\.|figure|table|chapters?|§) ?[\d.–]+", re.DOTALL
)


def mentioned(labels: list[str], text: str) -> set[int]:
    """Return the places of the labels that a text names, or whose number it gives."""
    text = _NO_SETTING.sub(" ", text.lower().replace("−", "-"))
    numbers = {float(found.replace(",", "")) for found in re.findall(_NUMBER, text)}
    numbers |= {round(float(share) / 100, 9) for share in re.findall(r"(\d+)%", text)}
    numbers |= {_SPOKEN[word] for word in re.findall(r"\w+", text) if word in _SPOKEN}

    def is_named(label: str) -> bool:
        if re.fullmatch(_NUMBER, label):
            return float(label.replace(",", "")) in numbers
        return re.search(rf"(?<!\w){re.escape(label.lower())}(?!\w)", text) is not None

    return {place for place, label in enumerate(labels) if is_named(label)}


@dataclass(frozen=True)
class Selection:
    """Some stops of each control, and the settings that they make."""

    kept: tuple[frozenset[int], ...]
    opening: Setting
    at_once: int
    """How many controls may be away from the opening setting together. Usually all of them."""

    @classmethod
    def of(cls, required: list[set[int]], opening: Setting, most: int) -> Self:
        """Keep the required stops. If they make over ``most`` settings, combine fewer controls."""
        kept = tuple(frozenset({*stops, start}) for stops, start in zip(required, opening))
        chosen = cls(kept, opening, 1)
        for at_once in range(2, len(kept) + 1):
            if len((wider := cls(kept, opening, at_once)).settings()) > most:
                break
            chosen = wider
        return chosen

    def settings(self) -> list[Setting]:
        """List the settings, with the opening one first."""
        found = {self.opening: None}
        for moved in combinations(range(len(self.kept)), self.at_once):
            axes = [
                sorted(stops) if control in moved else [self.opening[control]]
                for control, stops in enumerate(self.kept)
            ]
            found |= dict.fromkeys(product(*axes))
        return list(found)

    def finer(self, counts: list[int], wanted: list[set[int]]) -> Iterator[Self]:
        """Yield selections with one stop more, the most useful first.

        That is a ``wanted`` stop if one is missing, and else the middle of the widest gap.
        """
        offers = []
        for control, stops in enumerate(self.kept):
            missing = set(range(counts[control])) - stops
            gaps = {new: min(abs(new - old) for old in stops) for new in sorted(missing)}
            if gaps:
                new = max(gaps, key=lambda stop: (stop in wanted[control], gaps[stop]))
                offers.append(
                    (new not in wanted[control], len(stops) / counts[control], control, new)
                )
        for *_, control, new in sorted(offers):
            kept = (*self.kept[:control], self.kept[control] | {new}, *self.kept[control + 1 :])
            yield type(self)(kept, self.opening, self.at_once)
