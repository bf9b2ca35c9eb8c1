"""The whole of `vehdet detect`, from a source to its output files."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from vehdet_gpu.detecting.run import Options, Run, Summary
from vehdet_gpu.io.footage import Footage
from vehdet_gpu.io.footage.video_writer import OVERLAY, VideoWriter, check_overlay
from vehdet_gpu.io.pictures.overlay import draw as draw_boxes
from vehdet_gpu.io.tables.rows import check_table, row_writer
from vehdet_gpu.progress import Progress, no_progress
from vehdet_gpu.records import DETECTION


def detect(
    source: Path, output: Path, *, video: Path | None = None, progress: Progress = no_progress, **options: Any
) -> Summary:
    """Write the moving vehicles of a video or folder of frames to the table `output`, and draw them in `video`.

    `options` are the fields of `Options`. Damaged footage is not an exception here: the outputs hold what could be
    read, and `Summary.damage` says what happened.
    """
    chosen = Options(**options)
    check_table(output, [source, *chosen.files])
    if video:
        check_overlay(video, [source, *chosen.files])
    with (
        Run(source, chosen, progress) as run,
        overlay(run.footage, video, draw_boxes) as draw,
        row_writer(output, DETECTION) as write,
    ):
        for _, detections in run:
            write(detections.rows)
            draw(detections)
    return run.summary


@contextmanager
def overlay(footage: Footage, video: Path | None, paint: Callable) -> Iterator[Callable[[Any], None]]:
    """A function that takes each frame's result in turn, and adds `paint(rgb, result)` to `video`, if there is one.

    Decoding twice costs less than holding colour copies of all the frames that the detector reads ahead.
    """
    if not video:
        yield lambda result: None
        return
    with VideoWriter(video, footage.fps, OVERLAY) as writer, closing(footage.colour_frames()) as frames:
        yield lambda result: writer.write(paint(next(frames).pixels, result), result.time_s)
