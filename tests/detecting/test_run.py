from types import SimpleNamespace

from vehdet_gpu.cli.detect import describe
from vehdet_gpu.detecting.run import Summary


class Frame(SimpleNamespace):
    def __len__(self):
        return 2


def test_the_summary_tells_each_scale_and_each_unregistered_stretch():
    summary = Summary("cpu", seconds=0.5)
    for number in range(10):
        gsd, source = (0.1 + number / 100, "telemetry") if number < 6 else (0.2, "vehicles")
        summary.add(
            Frame(frame=number, gsd=gsd, gsd_source=source, status="unregistered" if number in (2, 3, 4, 7) else "ok")
        )
    totals, telemetry, vehicles, lost = describe(summary)
    assert totals == "20 detections in 10 frames, at 20.0 frames/s on the cpu backend"
    assert telemetry == "Scale: 0.1 to 0.15 m per pixel, from the telemetry"
    assert vehicles == "Scale: 0.2 m per pixel, from the size of the vehicles"
    assert lost.endswith("frames 2 to 4, 7")
