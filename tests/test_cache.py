"""The cache returns what the function would, or else calls it."""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fhlib
from fhlib import _cache
from fhlib._storage import replacing

CALLS = []


def noise(seed, offset=0):
    CALLS.append(seed)
    return np.random.default_rng(seed).random(50_000) + offset


@pytest.fixture
def computes(home):
    """Return a function that checks a cached result, and tells whether it took work."""
    _cache._warn_once.cache_clear()

    def run(*args, **kwargs):
        CALLS.clear()
        result, worked = _cache.cached(noise, *args, **kwargs), bool(CALLS)
        assert np.array_equal(result, noise(*args, **kwargs))
        return worked

    return run


def test_only_an_identical_call_is_reused(computes, monkeypatch):
    offset = np.zeros(50_000)
    assert [computes(0, offset), computes(0, offset.copy())] == [True, False]
    assert computes(1, offset)
    offset[123] = 1e-9
    assert computes(0, offset)
    monkeypatch.setattr(_cache, "_PACKAGES", ("numpy",))
    assert computes(0, offset)


def test_a_fit_is_stored_once_for_each_setting(tiny, home):
    def entries_after(**settings):
        fhlib.fit("freeman", tiny, examples=150, **settings)
        return len(list(home.rglob("*.zip")))

    assert [entries_after(), entries_after(seed=0), entries_after(seed=1)] == [1, 1, 2]


DAMAGE = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "all zeros": lambda content: bytes(len(content)),
    "zeros inside": lambda content: content[:9000] + bytes(4096) + content[9000 + 4096 :],
    "one bit, late": lambda content: content[:-99] + bytes([content[-99] ^ 1]) + content[-98:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_computed_again(computes, home, damage):
    computes(0)
    (entry,) = home.rglob("*.zip")
    entry.write_bytes(DAMAGE[damage](entry.read_bytes()))
    assert [computes(0), computes(0)] == [True, False]


def test_a_flipped_bit_in_the_zip_files_headers_gives_no_wrong_result(computes, home, rng):
    computes(0)
    (entry,) = home.rglob("*.zip")
    whole = entry.read_bytes()
    for place in range(-130, 60, 3):
        damaged = bytearray(whole)
        damaged[place] ^= 1 << rng.integers(8)
        entry.write_bytes(damaged)
        computes(0)  # This compares the result with the function's.


def test_what_is_made_from_published_faces_is_cached_for_all_to_read(orl, home, monkeypatch):
    monkeypatch.delenv("FHLIB_CACHE_OWN")
    fhlib.fit_eigenfaces(orl.train[:3], samples=4)
    low = fhlib.downsample(orl.examples(2), scale=8)[1]
    fhlib.draw_samples(fhlib.fit("flow", scale=8, steps=1), low, 1)
    (home / "plain").touch()
    modes = [path.stat().st_mode for path in home.rglob("*.zip")]
    assert modes == [(home / "plain").stat().st_mode] * 2


def test_the_least_recently_used_goes_whatever_has_read_it(computes, home, monkeypatch):
    monkeypatch.setattr(_cache, "CACHE_LIMIT", 900_000)  # Two entries.
    computes(0)
    computes(1)
    for age, entry in enumerate(sorted(home.rglob("*.zip"), key=os.path.getmtime)):
        os.utime(entry, (4e9 + age, 1e9 + age))  # Long unused, but a backup has just read them.
    assert [computes(0), computes(2), computes(0), computes(1)] == [False, True, False, True]
    assert len(list(home.rglob("*.zip"))) == 2


def test_entries_of_earlier_releases_are_deleted(computes, home):
    (home / "fits" / "fhlib").mkdir(parents=True)
    for name in ("crops.pkl", "fhlib/output.pkl", "fhlib/metadata.json"):
        (home / "fits" / name).touch()
    computes(0)
    assert [path.suffix for path in home.rglob("*.*")] == [".zip"]


def test_a_home_that_cannot_be_written_runs_uncached(computes, home, caplog):
    home.touch()  # No folder can be made here, even by root.
    assert [computes(0), computes(0)] == [True, True]
    assert caplog.text.count("FHLIB_HOME") == 1


def test_a_read_only_cache_serves_what_it_has(computes, monkeypatch):
    def refuse(*args):
        raise PermissionError(13, "Permission denied")

    computes(0)
    monkeypatch.setattr(os, "utime", refuse)
    monkeypatch.setattr(_cache, "replacing", refuse)
    assert [computes(0), computes(1), computes(1)] == [False, True, True]


@pytest.mark.parametrize("edit_first", [False, True])
def test_editing_a_module_of_a_running_library_stores_nothing_stale(tmp_path, home, edit_first):
    root = tmp_path / "fhlib"
    for package in ("data", "notebooks", "inner"):
        (root / package).mkdir(parents=True)
        (root / package / "__init__.py").touch()
    for name in ("__init__.py", "__init__.pyi", "_cache.py", "_storage.py"):
        shutil.copy(Path(fhlib.__file__).with_name(name), root)

    def run(*steps):
        report = "from fhlib._cache import cached; print(cached(answer, public=True))"
        command = [sys.executable, "-B", "-c", "\n".join(["import fhlib", *steps, report])]
        return int(subprocess.check_output(command, cwd=tmp_path))

    source, load = root / "inner" / "toy.py", "from fhlib.inner.toy import answer"
    source.write_text("def answer(): return 1")
    edit = "open('fhlib/inner/toy.py', 'w').write('def answer(): return 2')"
    assert (run(edit, load) if edit_first else run(load, edit)) == (2 if edit_first else 1)
    assert run(load) == 2
    source.write_text("def answer(): return 1")
    assert run(load) == 1


def test_only_an_edit_to_imported_code_makes_a_new_entry(tmp_path, home):
    root = tmp_path / "fhlib"
    for package in ("data", "notebooks", "inner"):
        (root / package).mkdir(parents=True)
        (root / package / "__init__.py").touch()
    for name in ("__init__.py", "__init__.pyi", "_cache.py", "_storage.py"):
        shutil.copy(Path(fhlib.__file__).with_name(name), root)
    (root / "toy.py").write_text("def answer():\n  from .inner import near\n  return near.VALUE")
    (root / "inner" / "near.py").write_text("from ..far import VALUE")

    def after_writing(name, text):
        (root / name).write_text(text)
        script = "from fhlib import _cache, toy; print(_cache.cached(toy.answer, public=True))"
        answer = subprocess.check_output([sys.executable, "-B", "-c", script], cwd=tmp_path)
        return int(answer), len(list(home.rglob("*.zip")))

    assert after_writing("far.py", "VALUE = 1") == (1, 1)
    assert after_writing("unrelated.py", "VALUE = 7") == (1, 1)
    assert after_writing("far.py", "VALUE = 2") == (2, 2)


def test_a_fit_depends_on_the_algorithms_and_not_on_the_workflows():
    modules = {name.split(".")[1] for name in _cache.sources_of("fhlib.methods.learning")}
    assert {"eigenfaces", "markov", "search", "images"} <= modules
    assert not modules & {"faces", "photos", "finding", "enhancing", "widgets", "cli"}


def test_kernels_that_write_and_trim_at_once_agree(home):
    script = (
        "import numpy as np; from fhlib import _cache; _cache.CACHE_LIMIT = 3_000_000\n"
        "print(sum(_cache.cached(np.full, 100_000, n % 9).sum() for n in range(45)))"
    )
    command = [sys.executable, "-c", script]
    together = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    assert [int(run.communicate()[0]) for run in together] == [100_000 * 5 * 36] * 3


def test_a_file_is_staged_beside_its_target_with_ordinary_rights(tmp_path):
    (tmp_path / "plain").touch()
    with replacing(tmp_path / "staged") as scratch:
        assert scratch.parent == tmp_path
        scratch.write_text("whole")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "staged") as scratch:
        scratch.write_text("ha")
        raise KeyboardInterrupt
    plain, staged = sorted(tmp_path.iterdir())
    assert staged.read_text() == "whole"
    assert stat.S_IMODE(staged.stat().st_mode) == stat.S_IMODE(plain.stat().st_mode)
