import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.geometry.boxes import box_corners
from vehdet_gpu.io.pictures.labels import read_stills

CAR = "10 20 50 20 50 36 10 36"
YOLO_CAR = "0.105 0.41 0.505 0.41 0.505 0.73 0.105 0.73"
CAR_BOX = [30, 28, 40, 16, 0]


def add(root, text, picture="images/a.png", labels="labelTxt/a.txt"):
    for name, data in ((picture, cv2.imencode(".png", np.zeros((50, 100, 3), np.uint8))[1]), (labels, text.encode())):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def test_dota_keeps_only_vehicles_and_marks_the_difficult(tmp_path):
    kinds = ["small-vehicle 0", "ship 0", "Large vehicle 1", "storage-tank 0", "car", "aircraft-carrier 0"]
    text = "\ufeffimagesource:GoogleEarth\r\nGSD: 0.25\r\n\r\n" + "".join(f"{CAR}\t{kind} \r\n" for kind in kinds)
    (still,) = read_stills(add(tmp_path, text), gsd=9)
    assert still.gsd == 0.25
    assert still.boxes.tolist() == [CAR_BOX] * 3
    assert still.usable.tolist() == [True, False, True]
    assert still.grey().shape == (50, 100)


@given(heading=st.floats(0, 360), width=st.floats(2, 39), start=st.integers(0, 3), direction=st.sampled_from([1, -1]))
def test_a_box_is_recovered_from_its_corners_in_any_order(tmp_path_factory, heading, width, start, direction):
    corners = np.roll(box_corners(np.array([[30, 28, 40, width, heading]]))[0], start, axis=0)[::direction]
    (still,) = read_stills(add(tmp_path_factory.mktemp("set"), " ".join(map(str, corners.flat)) + " car 0"), gsd=1)
    assert still.boxes[0, :4] == pytest.approx([30, 28, 40, width])
    assert np.sin(np.radians(still.boxes[0, 4] - heading)) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("layout", ["{}", "{}/train", "val/{}"])
@pytest.mark.parametrize(
    "names",
    ["names: ['plane', 'small vehicle']", "names:\n  1: car # kept\n  0: ship\nnc: 2", "names:\n- ship\n- bus\n"],
)
def test_yolo_layouts_give_the_same_boxes_as_dota(tmp_path, layout, names):
    add(
        tmp_path,
        f"0 {YOLO_CAR}\n1 {YOLO_CAR}\n",
        layout.format("images") + "/a.JPG",
        layout.format("labels") + "/a.txt",
    )
    assert len(read_stills(tmp_path, gsd=0.1)[0].boxes) == 2
    (tmp_path / "data.yaml").write_text(f"path: .\n{names}")
    (still,) = read_stills(tmp_path, gsd=0.1)
    assert still.boxes == pytest.approx(np.array([CAR_BOX]))
    assert still.group == f"{tmp_path.name}/a"


def test_an_empty_label_file_is_a_picture_without_vehicles(tmp_path):
    (still,) = read_stills(add(tmp_path, "gsd:0.1"))
    assert (still.boxes.shape, still.usable.shape) == ((0, 5), (0,))


@pytest.mark.parametrize(
    ("stem", "group"),
    [
        ("Street01_004", "set/Street01"),
        ("DJI_0005-0018", "set/DJI_0005"),
        ("Burnaby_r0_c2", "set/Burnaby"),
        ("P0003__1024__0___824", "set/P0003"),
        ("P0003", "set/P0003"),
        ("road_12_jpg.rf.0a1b", "set/road"),
        ("04433", "set"),
        ("east/frame7", "set/east"),
    ],
)
def test_pictures_are_grouped_by_sequence(tmp_path, stem, group):
    add(tmp_path / "set", "gsd:0.1", f"images/{stem}.png", f"labelTxt/{stem}.txt")
    assert read_stills(tmp_path)[0].group == group


@pytest.mark.parametrize(
    ("labels", "text", "message"),
    [
        ("labelTxt", f"gsd:null\n{CAR} car 0", "give --gsd"),
        ("labelTxt", "gsd:-1", "line 1: gsd must be a positive"),
        ("labelTxt", "gsd:0.1\n1 2 3 4 car 0", "line 2: expected x1 y1"),
        ("labelTxt", "gsd:0.1\nnan 2 3 4 5 6 7 8 car 0", "line 2: expected x1 y1"),
        ("labels", "0 0.5 0.5 0.1 0.1", "line 1: expected an oriented box"),
        ("labels", f"0 {CAR}", "not pixels"),
        ("labels", f"0 {YOLO_CAR}", "give --gsd"),
        ("elsewhere", "", "no labelled pictures"),
    ],
)
def test_bad_labels_are_explained(tmp_path, labels, text, message):
    with pytest.raises(VehdetError, match=message):
        read_stills(add(tmp_path, text, labels=f"{labels}/a.txt"))


def test_real_sets_have_their_published_counts(shared):
    for name, counts in {"train/kit_ais": (139, 5618, 9), "car_parks": (89, 2432, 10)}.items():
        stills = read_stills(shared / "data/stills" / name)
        assert (len(stills), sum(s.usable.sum() for s in stills), len({s.group for s in stills})) == counts
