import json
import runpy

import pytest

from vehdet_gpu.cli import main


@pytest.mark.parametrize(("clip", "gsd", "idf1"), [("highway", "0.083", 0.98), ("flyover_flown", "0.43", 0.88)])
def test_tracks_meet_their_targets_by_both_scorers(shared, tmp_path, capsys, clip, gsd, idf1):
    folder, output = shared / "data/video" / clip, tmp_path / "tracks.csv"
    assert main(["track", str(folder / "video.mp4"), "--gsd", gsd, "-o", str(output)]) == 0
    assert main(["evaluate", str(output), str(folder), "--json"]) == 0
    ours = json.loads(capsys.readouterr().out.splitlines()[-1])
    theirs = runpy.run_path(str(shared / "score.py"))["score"](folder, output, tracks=True)
    assert {name: ours[name] for name in theirs} == theirs
    assert ours["idf1"] >= idf1 and ours["speed_error"] < 0.05
