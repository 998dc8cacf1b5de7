import pytest
import toy_course
from record_edition import record

from fhlib.classroom import course, editions


@pytest.fixture
def toy(tmp_path_factory, monkeypatch):
    """Install the toy course: its new edition, and a record of its old one."""
    folder = tmp_path_factory.mktemp("toy")
    path = folder / toy_course.FILE
    course.write(toy_course.old(), path)
    (folder / "0.1.json").write_text(record("0.1", [path]))
    course.write(toy_course.new(), path)
    monkeypatch.setattr(course, "NOTEBOOKS", folder)
    monkeypatch.setattr(editions, "RECORDS", folder)
    editions.known.cache_clear()
    yield
    editions.known.cache_clear()
