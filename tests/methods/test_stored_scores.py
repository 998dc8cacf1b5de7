"""The stored scores load, pair up correctly, and have a study that remakes them."""

import json

import congress
import cross_validation
import numpy as np
import pytest
from scipy import stats

import fhlib
from fhlib.downloads import manifest
from fhlib.methods.stored import cross_validation_scores


def test_every_stored_file_has_a_study_and_one_score_a_person():
    stored = sorted(path.stem[-2:] for path in congress.RESULTS.glob("congress_*.json"))
    assert stored == congress.CHAPTERS
    people = {row["person"] for row in manifest("congress") if row["split"] == "test"}
    for chapter in stored:
        assert {len(row) for row in fhlib.congress_scores(chapter).rows.values()} == {len(people)}


def test_the_paired_interval_is_that_of_a_paired_t_test():
    stored = fhlib.congress_scores("00")
    lead, margin = stored.paired("hard", "soft")
    expected = stats.ttest_rel(stored["hard"], stored["soft"]).confidence_interval()
    assert np.allclose([lead - margin, lead + margin], expected)


def test_an_unknown_name_gets_the_choices():
    with pytest.raises(ValueError, match="'00'"):
        fhlib.congress_scores("99")
    with pytest.raises(KeyError, match="back-projection"):
        fhlib.congress_scores("00")["backprojection"]


def test_a_study_is_stored_as_each_persons_mean(tmp_path, monkeypatch):
    monkeypatch.setattr(congress, "RESULTS", tmp_path)
    monkeypatch.setattr("studies.chapter_00.measure", lambda faces: [("row", [1.0, 5.0, 2.0])])
    people = np.array(["a", "b", "a"])
    congress.store("00", fhlib.FaceSet.split("toy", np.zeros((3, 4, 4)), people, np.ones(3, bool)))
    assert json.loads((tmp_path / "congress_00.json").read_text()) == {"row": [1.5, 5.0]}


def test_cross_validation_scores_each_person_once_with_a_model_that_never_saw_them(monkeypatch):
    orl, fit, fitted_to = fhlib.load_faces("orl"), fhlib.fit, []

    def recorded(method, split):
        assert not set(split.train_people) & {*split.test_people, *orl.test_people}
        fitted_to.append(set(split.train_people))
        return fit(method)

    monkeypatch.setattr(fhlib, "fit", recorded)
    measured = cross_validation.cross_validate("bicubic", orl)
    assert [len(people) for people in fitted_to] == [28] * 5

    decibels = fhlib.psnr(orl.train, fhlib.bicubic(fhlib.downsample(orl.train)).clip(0, 1))
    expected = [decibels[orl.train_people == one].mean() for one in np.unique(orl.train_people)]
    assert np.allclose(measured, expected)
    assert np.allclose(cross_validation_scores()["bicubic"], expected, atol=1e-3)
