import pytest

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.truth import Clip, read_truth


def truth(folder, text):
    (folder / "gt.txt").write_text(text)
    return read_truth(folder)


@pytest.mark.parametrize(
    "line", ["1,7,11,21,30,40,1,-1,-1,-1", "1, 7, 11, 21, 30, 40", "\ufeff1;7;11,0;21;30;40;1;1;1\r"]
)
def test_motchallenge_counts_frames_and_pixels_from_one(tmp_path, line):
    read = truth(tmp_path, line + "\n")
    assert (read.frame[0], read.id[0], read.bounds.tolist(), read.state[0]) == (0, 7, [[10, 20, 40, 60]], "moving")


def test_motchallenge_flags_and_sequence_facts(tmp_path):
    (tmp_path / "gt").mkdir()
    (tmp_path / "seqinfo.ini").write_text("[Sequence]\nframeRate=30\nseqLength=90\nimWidth=640\nimHeight=480\n")
    (tmp_path / "gt/gt.txt").write_text("1,1,1,1,9,9,1,3,0.9\n1,2,1,1,9,9,0,3,1\n1,3,1,1,9,9,1,3,0.2\n")
    read = read_truth(tmp_path)
    assert read.state.tolist() == ["moving", "ignore", "cut"]
    assert read.clip == Clip(width=640, height=480, fps=30, frames=90)


def test_visdrone_keeps_vehicles_and_regions_but_not_people_or_two_wheelers(tmp_path):
    ends = ["1,4,0,0", "1,9,1,0", "0,0,0,0", "1,1,0,0", "1,10,0,0"]
    read = truth(tmp_path, "".join(f"2,{k},10,20,30,40,{end}\n" for k, end in enumerate(ends)))
    assert read.state.tolist() == ["moving", "cut", "ignore"] and read.bounds[0].tolist() == [10, 20, 40, 60]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0,1,1,1,9,9\n", "line 1: frame must be 1 or more"),
        ("1,1,1,1,9,9\n2,1,1,1,9\n", "line 2: height"),
        ("1,1,1,1,9,9,1,1,0,0\n", "no car, van, truck or bus"),
    ],
)
def test_what_cannot_be_read_safely_is_refused(tmp_path, text, message):
    with pytest.raises(VehdetError, match=message):
        truth(tmp_path, text)
