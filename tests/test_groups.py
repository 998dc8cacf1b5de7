"""Figures by group: who is counted, who is left out, and what the probe may see."""

import numpy as np
import pytest
from groups import edge_features, probe
from scipy import stats

import fhlib
from fhlib import groups
from fhlib.downloads import LONDON_INFO, folder_of

PEOPLE = np.array([f"{number:03}" for number in range(12)])


@pytest.fixture
def london(home, monkeypatch, orl):
    """Twelve people: ethnic groups of 5, 4 and 3, and ages for 5 under 30 and 4 over."""
    ages = ["18", "20", "22", "25", "29", "30", "31", "40", "50", "NA", "NA", "NA"]
    ethnicities = 5 * ["east_asian"] + 4 * ["white"] + 3 * ["black"]
    rows = zip(PEOPLE, ages, 6 * ["female", "male"], ethnicities)
    path = folder_of("london") / LONDON_INFO
    path.parent.mkdir(parents=True)
    path.write_text("\n".join(["face_id,face_age,face_gender,face_eth", *map(",".join, rows)]))
    faces = fhlib.FaceSet.split("london", orl.train[:120:10], PEOPLE, np.ones(12, bool))
    monkeypatch.setattr(groups, "load_faces", lambda name: faces)
    return faces


def test_a_group_of_five_is_kept_and_one_of_four_is_not(london):
    found = {name: np.flatnonzero(m).tolist() for name, m in groups.london_groups(PEOPLE).items()}
    assert found == {
        "everyone": list(range(12)),
        "female": [0, 2, 4, 6, 8, 10],
        "male": [1, 3, 5, 7, 9, 11],
        "east asian": [0, 1, 2, 3, 4],
        "under 30": [0, 1, 2, 3, 4],
    }


def test_many_photos_of_few_people_are_still_a_small_group(london):
    assert groups.london_groups(PEOPLE[:4].repeat(10)) == {}


@pytest.mark.parametrize("scale", [4, 8])
def test_scores_are_those_of_each_groups_own_faces(london, scale):
    model = fhlib.fit("back-projection", scale=scale)
    rows = {row["group"]: row for row in groups.group_scores(model, london.test.mean(axis=0))}
    low = fhlib.downsample(london.test, scale=scale)
    gains = fhlib.gain(london.test, model.hallucinate(low), low)
    assert rows.keys() == groups.london_groups(PEOPLE).keys() and "gap" not in rows["everyone"]
    assert rows["female"]["gain"][0] == pytest.approx(gains[::2].mean(), abs=1e-3)
    assert rows["male"]["gap"][0] == pytest.approx(gains[1::2].mean() - gains[::2].mean(), abs=1e-3)


def test_a_gap_of_equal_groups_has_students_margin(rng):
    values = rng.normal(size=8)
    difference, margin = groups.gap(np.concatenate([values + 1, values]), np.arange(16) < 8)
    assert difference == pytest.approx(1)
    assert margin == pytest.approx(stats.t.ppf(0.975, 14) * values.std(ddof=1) / 2)


def test_the_probe_reads_a_real_trait_and_its_shift(rng):
    labels, direction = rng.normal(size=90), rng.normal(size=30)
    features = np.outer(labels, direction) + rng.normal(size=(90, 30))
    some_unknown = np.where(np.arange(90) < 4, np.nan, labels)
    true, moved = probe(features, some_unknown, np.array([features, features + direction]))
    assert np.corrcoef(true, labels)[0, 1] > 0.95
    assert np.mean(moved - true) == pytest.approx(1, abs=0.15)


def test_the_probe_cannot_learn_the_people_that_it_reads_by_heart(rng):
    features, labels = rng.normal(size=(60, 400)), rng.normal(size=60)
    changed = np.where(np.arange(60) == 7, 100, labels)
    before, after = (probe(features, y, features[None])[0] for y in (labels, changed))
    assert before[7] == after[7] and before[8] != after[8]


def test_no_stored_shift_describes_a_small_group():
    shifts = groups.stored_drift()["shifts"]
    assert {row["people"] for row in shifts} == {102, 49, 53}


def test_grain_moves_a_faces_features_far_less_than_another_photo_of_them_does(orl, rng):
    faces = orl.train[:100:10]
    true, grainy, retaken = map(
        edge_features, (faces, faces + rng.normal(0, 0.02, faces.shape), orl.train[1:100:10])
    )
    assert np.linalg.norm(grainy - true) < 0.5 * np.linalg.norm(retaken - true)
