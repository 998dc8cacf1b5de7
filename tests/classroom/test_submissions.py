"""Who handed in what, in each platform's export and in plain folders."""

import io
import zipfile

import pytest

from fhlib.classroom import files, submissions

CHAPTER = "00_start_here.ipynb"
ATTEMPT = "Week_3_{}_attempt_2027-01-31-09-05-00"
PERSIAN = "علی\u200cرضا"


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.fixture
def find(tmp_path):
    """Write an export from names or {name: content}, and return its submissions."""

    def write_and_find(names, pattern=None):
        export, scratch = tmp_path / "export", tmp_path / "scratch"
        for name in names:
            content = names[name] if isinstance(names, dict) else name
            (export / name).parent.mkdir(parents=True, exist_ok=True)
            (export / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        scratch.mkdir()
        return submissions.find(sorted(export.glob(pattern)) if pattern else [export], scratch)

    return write_and_find


def rows(found):
    return [(s.student.name, s.student.id, s.notebook and s.notebook.as_posix()) for s in found]


def texts(submission):
    return {name.as_posix(): path.read_text("utf-8") for name, path in submission.files.items()}


def test_moodle(find):
    found = find(
        [
            f"Zoë Núñez_17_assignsubmission_file_/{CHAPTER}",
            "Zoë Núñez_17_assignsubmission_onlinetext_/onlinetext.html",
            f"Zoë Núñez_18_assignsubmission_file/my-course/{CHAPTER}",
            f"{PERSIAN}_19_assignsubmission_file_{CHAPTER}",
            f"{PERSIAN}_19_assignsubmission_file_helpers.py",
            "Bo_20_assignsubmission_file/report.pdf",
        ]
    )
    assert rows(found) == [
        ("Bo", "20", None),
        ("Zoë Núñez", "17", CHAPTER),
        ("Zoë Núñez", "18", f"my-course/{CHAPTER}"),
        (PERSIAN, "19", CHAPTER),
    ]
    assert [s.others for s in found] == [["report.pdf"], ["onlinetext.html"], [], ["helpers.py"]]


@pytest.mark.parametrize("pattern", [None, "*"], ids=["folder", "files"])
def test_canvas_gives_helpers_their_names_back(find, pattern):
    found = find(
        {
            "leekim_LATE_101_9001_00_start_here-1.ipynb": "",
            "leekim_LATE_101_9002_helpers-1.py": "first",
            "leekim_LATE_101_9003_helpers-2.py": "second",
            "leekim_102_9004_work.zip": zipped({f"course/{CHAPTER}": "", "__MACOSX/._x.ipynb": ""}),
            "o'brien_103_9005_00_start_here.html": "",
            "park_104_text.html": "",
        },
        pattern,
    )
    assert rows(found) == [
        ("leekim", "102", f"work.zip/course/{CHAPTER}"),
        ("leekim", "101", "00_start_here-1.ipynb"),
        ("o'brien", "103", None),
        ("park", "104", None),
    ]
    assert texts(found[1])["helpers.py"] == texts(found[1])["helpers-2.py"] == "second"
    assert not any("helpers" in name.name for name in found[0].files)


def test_blackboard(find):
    ana, bo = ATTEMPT.format("a_diaz"), ATTEMPT.format("00123")
    found = find(
        {
            f"{ana}.txt": "Name: Ana Díaz (a_diaz)\nAssignment: Week_3",
            f"{ana}_{CHAPTER}": "",
            f"{ana}_helpers.py": "mine",
            f"{bo}_{CHAPTER}": "",
        }
    )
    assert rows(found) == [("00123", "00123", CHAPTER), ("Ana Díaz", "a_diaz", CHAPTER)]
    assert texts(found[1])["helpers.py"] == "mine"


def test_gradescope_gives_each_member_of_a_group_a_row_even_from_a_zip(find):
    listed = """submission_1:
  :submitters:
  - {":name": Ana, ":sid": 00123}
  - {":name": "No", ":sid": 12E3}
  :created_at: 2027-01-31 09:05:00 Z
submission_2:
  :submitters:
  - :name: Cy
"""
    members = {
        "assignment_7_export/submission_metadata.yml": listed,
        f"assignment_7_export/submission_1/{CHAPTER}": "",
        "assignment_7_export/submission_2/work.zip": zipped({f"a\\{CHAPTER}": ""}),
    }
    assert rows(find({"all.zip": zipped(members)}, "*.zip")) == [
        ("Ana", "00123", CHAPTER),
        ("No", "12E3", CHAPTER),
        ("Cy", "", f"work.zip/a/{CHAPTER}"),
    ]


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["Ana/00_start_here (1).ipynb", "Bo/work.ipynb", "Cy/x.pdf"], ["Ana", "Bo", "Cy"]),
        (["Ana/work.ipynb"], ["Ana"]),
        ([f"week/Ana/my-course/{CHAPTER}", f"week/Bo/Copy of {CHAPTER}"], ["Ana", "Bo"]),
        ([f"A/Ana/{CHAPTER}", f"A/Bo/{CHAPTER}", f"Cy/{CHAPTER}"], ["A/Ana", "A/Bo", "Cy"]),
        ([f"Ana/00_start_here/{CHAPTER}", f"J. Bo/00_start_here/{CHAPTER}"], ["Ana", "J. Bo"]),
        ([f"Ana/{CHAPTER}", "Ana/Untitled.ipynb", "Bo/hw_10_15_b.ipynb"], ["Ana", "Ana", "Bo"]),
        (
            [CHAPTER, "00_start_here (1).ipynb", "data/a.png", "img_1_2_3.png", "a.pdf"],
            ["export"] * 2,
        ),
        (
            ["ana (1).IPYNB", f"bo - {CHAPTER}.txt", "bo.pdf", "cy.html", "di/x.pdf", "lib/h.py"],
            ["ana", "bo", "cy", "di"],
        ),
        (["ana_2027_10_sharp_guesses.ipynb", f"00123_{CHAPTER}"], ["00123", "ana_2027"]),
        ([f"Ana/{CHAPTER}", f"Ana/.ipynb_checkpoints/{CHAPTER}", "bo.pdf", "x.csv"], ["Ana", "bo"]),
        ([f"Ana/{CHAPTER}", "m.csv", "m-written-answers.html", "m-feedback/a.html"], ["Ana"]),
    ],
)
def test_plain_folders_are_named_by_what_differs(find, names, students):
    assert [submission.student.name for submission in find(names)] == students


def test_a_student_gets_the_shared_helpers_and_nobody_elses_work(find):
    ana, _, cy = find(["ana.ipynb", "bo.ipynb", "lib/helpers.py", f"cy/{CHAPTER}", "cy/own.py"])
    assert set(texts(ana)) == {"ana.ipynb", "lib/helpers.py"}
    assert set(texts(cy)) == {CHAPTER, "own.py"}


def test_a_zip_is_opened_only_if_it_is_sound_small_and_holds_a_notebook(find, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 1000)
    sound = {CHAPTER: "", "../up.py": "", "/root.py": "", "C:\\drive.py": "", "é.txt": ""}
    large, damaged, escaping, with_data = find(
        {
            "a/work.zip": zipped({CHAPTER: "x" * 1001}),
            "b/work.zip": zipped({CHAPTER: ""})[:-9],
            "c/work.zip": zipped(sound),
            "d/data.zip": zipped({"numbers.txt": "1"}),
            f"d/{CHAPTER}": "",
        }
    )
    assert large.notebook is None and "not opened: it unpacks to over" in large.others[0]
    assert damaged.notebook is None and "damaged" in damaged.others[0]
    assert set(texts(escaping)) == {f"work.zip/{CHAPTER}", "work.zip/é.txt"}
    assert with_data.others == ["data.zip"]


def test_the_copy_for_a_run_leaves_out_what_does_not_fit(find, monkeypatch):
    monkeypatch.setattr(files, "MOST_BYTES", 100)
    (found,) = find({CHAPTER: "", "huge.npy": "x" * 101, "data/small.txt": "x" * 100})
    assert {name.name for name in files.to_copy(found.files)} == {CHAPTER, "small.txt"}
