"""The book's frames: which settings are kept, and that each shows what the widget would."""

import json
import re
from itertools import product

import frames
import numpy as np
import pytest
from PIL import Image
from selection import Selection, mentioned

from fhlib.widgets import choice, explore, slider, switch


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Go to rank 2,000, and then 10.", {"2000", "10"}),
        ("From −0.5 to 0.50", {"-0.5", "0.5"}),
        ("three rounds, or 50%", {"3", "0.5"}),
        ("Choose **+ Filter**, and hardly more", {"+ filter"}),
        ("Eq. 10, chapter 03, and 110 faces\n$$\n3\n$$", set()),
    ],
)
def test_mentions_are_found(text, labels):
    every = ["-0.5", "0.5", "3", "10", "2000", "+ filter", "hard"]
    assert {every[place] for place in mentioned(every, text)} == labels


def test_too_many_required_settings_are_combined_a_few_at_a_time():
    chosen = Selection.of([{0, 24}] * 6, (12,) * 6, 300)
    near = [s for s in product((0, 12, 24), repeat=6) if np.count_nonzero(np.subtract(s, 12)) <= 3]
    assert sorted(chosen.settings()) == near and chosen.settings()[0] == (12,) * 6


def draw(level, seed, name, flip):
    noise = np.random.default_rng(seed).integers(0, 256, (8, 6), np.uint8)
    return {name: np.full((2, 2), level, np.uint8), "noise": noise[::-1] if flip else noise}, "x"


def recorded(folder, *, budget=np.inf):
    widget = explore(
        draw,
        level=slider("level", range(200), start=77),
        seed=slider("seed", range(30)),
        name=choice("<b>", ["a", "</script>", "c"]),
        flip=switch("flip"),
        alt="Noise.",
    )
    panels = frames.PanelFolder(folder, "")
    html = panels.live_html(widget, near="Try 131 and 17.", far="Earlier, 41.", budget=budget)
    assert html.count("</script>") == 1 and "<b>" not in html
    return json.loads(re.search(r'json">(.*)</script>', html)[1])


def test_selected_frames_keep_what_the_text_mentions_and_show_the_right_pixels(tmp_path):
    script = recorded(tmp_path)
    levels, seeds, names, _ = script["labels"]
    assert {"0", "17", "41", "77", "131", "199"} <= set(levels) and {"0", "17", "29"} <= set(seeds)
    assert 300 < len(script["frames"]) == len(levels) * len(seeds) * 3 * 2 <= frames.MOST_FRAMES
    assert len(list(tmp_path.iterdir())) == len(levels) + 2 * len(seeds)
    for (level, seed, name, flip), _, panels in script["frames"]:
        row, _ = draw(int(levels[level]), int(seeds[seed]), names[name], flip)
        for (title, picture), (shown, file, *_) in zip(row.items(), panels, strict=True):
            assert title == shown
            assert np.array_equal(Image.open(tmp_path / file).convert("L"), picture)


def test_a_budget_of_bytes_keeps_fewer_stops_but_drops_nothing_that_is_mentioned(tmp_path):
    script = recorded(tmp_path, budget=0)
    assert script["labels"][:2] == [["0", "17", "77", "131", "199"], ["0", "17", "29"]]
