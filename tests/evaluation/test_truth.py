import pytest

from vehdet_gpu.errors import VehdetError
from vehdet_gpu.evaluation.truth import read_truth


def truth(folder, column, *values):
    rows = "".join(f"0,1,2,30,40,{value}\n" for value in values)
    (folder / "truth.csv").write_text(f"frame,left,top,width,height,{column}\n{rows}")
    return read_truth(folder)


def test_the_state_comes_from_its_column_or_the_speed_or_is_moving(tmp_path):
    assert truth(tmp_path, "state", "Cut", "still ").state.tolist() == ["cut", "still"]
    assert truth(tmp_path, "speed_mps", 0.25, 1, 1.5).state.tolist() == ["still", "slow", "moving"]
    assert truth(tmp_path, "id", 7).state.tolist() == ["moving"]
    assert truth(tmp_path, "id", 7).bounds.tolist() == [[1, 2, 31, 42]]


def test_an_unknown_state_is_refused(tmp_path):
    with pytest.raises(VehdetError, match="line 3: state must be one of moving"):
        truth(tmp_path, "state", "moving", "parked")


@pytest.mark.parametrize(("text", "message"), [('{"fps": 0}', "clip.json: fps"), ("{", "clip.json: Invalid JSON")])
def test_a_bad_clip_file_is_named(tmp_path, text, message):
    (tmp_path / "clip.json").write_text(text)
    with pytest.raises(VehdetError, match=message):
        truth(tmp_path, "id", 7)
