"""The way each chapter's test file lists right answers and slips for its checkers."""

import pytest

from fhlib.exercises import BY_CHAPTER, report


def answers_test(chapter, right, slips):
    """Make a chapter's test, with a case for each of its exercises.

    `right` is {name: [function, ...]}, and `slips` is {name: [(function, words of the hint), ...]}.
    """

    @pytest.mark.parametrize("name", sorted({*BY_CHAPTER[chapter], *right, *slips}))
    def test(name):
        assert len(set(right.get(name, []))) >= 3, "list three differently written right answers"
        assert len(dict(slips.get(name, []))) >= 3, "list three slips"
        for answer in right[name]:
            assert report(name, {name: answer}) == (True, "Correct."), (name, answer)
        for answer, words in slips[name]:
            passed, message = report(name, {name: answer})
            assert not passed and words and words in message, (answer, message)

    test.chapter = chapter
    return test
