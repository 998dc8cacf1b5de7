import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import fhlib
from fhlib import batch, samples
from fhlib.cli import main
from fhlib.geometry import LOW_TEMPLATE, mirror, move, pixel_grid
from fhlib.images import as_bytes
from fhlib.resample import blur

PICTURE = Image.fromarray(as_bytes(samples.astronaut()))


@pytest.fixture(autouse=True)
def workplace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PICTURE.save("a.png")


@pytest.fixture
def enhance(capsys):
    def run(*arguments):
        status = main(["enhance", "--json", *arguments])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return run


@pytest.mark.parametrize("method", fhlib.METHODS)
def test_every_method_keeps_the_photo_and_leaves_no_seam(method, orl):
    photo, truth, landmarks = samples.group_picture()
    model = fhlib.fit(method, orl)
    plain, result = (
        fhlib.enhance(photo, []),
        fhlib.enhance(photo, map(fhlib.Face, landmarks), model),
    )
    assert np.abs(plain - fhlib.bicubic(photo)).max() < 1.5 / 255
    assert fhlib.psnr(photo, fhlib.downsample(result)) >= fhlib.psnr(photo, fhlib.downsample(plain))
    assert fhlib.psnr(truth, result) > fhlib.psnr(truth, plain) + {
        "baker-kanade": -1,
        "network": 1,
    }.get(method, -0.3)
    touched = blur(1.0 * (result != plain), 2) > 0.01
    rim = touched & (blur(1.0 * touched, 1) < 0.9)
    assert np.abs(result - plain)[rim].max(initial=0) <= 2 / 255


def test_only_brightness_changes():
    photo = 0.2 + 0.6 * samples.astronaut()
    change = fhlib.enhance(photo) - fhlib.enhance(photo, [])
    assert np.abs(change).max() > 0.05
    assert np.ptp(change, axis=-1).max() < 1.01 / 255


@pytest.mark.parametrize("trim", range(8))
def test_mirroring_a_photo_of_whole_jpeg_blocks_mirrors_the_result(trim):
    photo = samples.astronaut()[:64, trim : trim + 64]
    (face,) = fhlib.find_faces(photo)
    mirrored = fhlib.enhance(photo[:, ::-1], [fhlib.Face(mirror(face.landmarks, 64))])
    difference = np.abs(mirrored[:, ::-1] - fhlib.enhance(photo, [face]))
    assert difference.max() < 2.01 / 255 and difference.mean() < 0.02 / 255


def test_a_face_given_twice_gets_no_double_detail():
    photo = samples.astronaut()
    (face,) = fhlib.find_faces(photo)
    core = np.linalg.norm(pixel_grid((288, 288)) - 4 * face.landmarks.mean(axis=0), axis=1) < 24
    difference = fhlib.enhance(photo, [face, face]) - fhlib.enhance(photo, [face])
    assert np.abs(difference.reshape(-1, 3)[core]).max() < 1.01 / 255


@pytest.mark.parametrize(
    ("eyes", "status"), [(4, "too-small"), (5, "enhanced"), (24, "enhanced"), (25, "already-large")]
)
def test_faces_out_of_range_are_plainly_enlarged(eyes, status):
    photo, face = samples.astronaut(), fhlib.Face(move(LOW_TEMPLATE, 15, 0, eyes / 9))
    assert face.status == status
    assert np.array_equal(fhlib.enhance(photo, [face]), fhlib.enhance(photo, [])) == (
        status != "enhanced"
    )


@pytest.mark.parametrize("case", ["tight", "cut by the edge", "touching"])
def test_awkward_framing(case, orl):
    truth = {
        "tight": orl.test[10, 24:120],
        "cut by the edge": orl.test[10, :, 16:],
        "touching": np.hstack(orl.test[:30:10, :, 8:88]),
    }[case]
    photo = fhlib.downsample(truth)
    faces = fhlib.find_faces(photo)
    assert len(faces) == (3 if case == "touching" else 1)
    assert (
        fhlib.psnr(truth, fhlib.enhance(photo, faces))
        > fhlib.psnr(truth, fhlib.enhance(photo, [])) + 1
    )


def test_the_command_writes_what_it_reports_and_no_gps(enhance):
    exif = Image.Exif()
    exif[0x8825] = {1: "N", 2: (51.0, 30.0, 0.0)}
    PICTURE.save("a.jpg", exif=exif, quality=95)
    status, records, _ = enhance("a.jpg", "a.png")
    assert status == 0
    written = [path for r in records for path in (r["output"], r["sheet"], r["faces"][0]["crop"])]
    assert sorted(map(Path, written)) == sorted(Path("enhanced").iterdir()) and len(written) == 6
    for path in written:
        with Image.open(path) as image:
            assert (
                list(image.info) == ["Description"] and "synthesised" in image.info["Description"]
            )
    assert np.array_equal(
        fhlib.read_photo(records[1]["output"]), fhlib.enhance(np.asarray(PICTURE))
    )


def test_bad_files_are_named_and_the_rest_go_on(enhance):
    Path("empty.jpg").touch()
    Path("notes.png").write_text("not a picture")
    status, records, err = enhance("empty.jpg", "notes.png", "absent.png", "a.png")
    assert (status, [record["input"] for record in records]) == (1, ["a.png"])
    assert all(name in err for name in ("empty.jpg", "notes.png", "absent.png"))


def test_no_face_mentions_box_and_box_adds_one(enhance):
    Image.new("L", (60, 60), 90).save("blank.png")
    status, (record,), err = enhance("blank.png")
    assert (status, record["faces"], record["sheet"]) == (0, [], None) and "--box" in err
    _, (record,), _ = enhance(
        "blank.png", "--overwrite", "--box", "10,10,24,24", "--box", "45,45,8,8"
    )
    assert [face["status"] for face in record["faces"]] == ["enhanced", "too-small"]
    assert enhance("blank.png", "--overwrite")[0] == 0
    assert [path.name for path in Path("enhanced").iterdir()] == ["blank.png.x4.png"]


def test_earlier_results_need_overwrite_and_inputs_are_never_replaced(enhance):
    PICTURE.save("a.png.x4.png")
    before = Path("a.png.x4.png").read_bytes()
    status, _, err = enhance("a.png", "-o", ".")
    assert status == 1 and "--overwrite" in err
    status, _, err = enhance("a.png", "a.png.x4.png", "-o", ".", "--overwrite")
    assert status == 1 and "one of the inputs" in err
    assert Path("a.png.x4.png").read_bytes() == before


def test_folders_keep_their_shape_and_results_are_not_fed_back(enhance):
    for folder in ("one", "two"):
        Path(folder).mkdir()
        PICTURE.save(f"{folder}/a.PNG")
    Path("one/._a.PNG").write_bytes(b"macOS litter")
    for flags in ([], ["--overwrite"]):
        status, records, _ = enhance(".", *flags)
        assert (status, len(records)) == (0, 3)
    status, records, _ = enhance("one", "two", "one/a.PNG", "-o", "flat")
    assert [Path(record["output"]).name for record in records] == ["a.PNG.x4.png", "a.PNG-2.x4.png"]


def test_a_large_photo_gets_crops_and_a_sheet_only(enhance, monkeypatch):
    monkeypatch.setattr(batch, "MAX_ENLARGED", 4000)
    status, (record,), err = enhance("a.png")
    assert (status, record["output"]) == (0, None) and "Over 4 megapixels" in err
    assert Path(record["sheet"]).exists() and Path(record["faces"][0]["crop"]).exists()


def test_an_interrupted_run_leaves_no_half_written_picture(enhance, monkeypatch):
    def interrupted(self, path, *args, **kwargs):
        path.write_bytes(b"\x89PNG")
        raise KeyboardInterrupt

    monkeypatch.setattr(Image.Image, "save", interrupted)
    assert enhance("a.png")[0] == 130
    assert list(Path("enhanced").iterdir()) == []


def test_a_file_name_cannot_steer_the_terminal(enhance):
    _, _, err = enhance("\x1b[2Jgone.png")
    assert "\x1b" not in err and "gone.png" in err


def test_names_survive_a_locale_that_is_not_utf8():
    PICTURE.save("合影 1.png")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "fhlib", "enhance", "合影 1.png"]
    subprocess.run(command, env=os.environ | ascii_only, check=True)
    assert Path("enhanced/合影 1.png.x4.png").exists()
