"""Whole jobs, from input files to output files."""

from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from vehdet_gpu.io.output import check_output
from vehdet_gpu.io.overlay import draw
from vehdet_gpu.io.rows import check_table
from vehdet_gpu.io.tables import table_writer
from vehdet_gpu.io.video_writer import VIDEO_SUFFIXES, VideoWriter
from vehdet_gpu.runs import Options, Progress, Run, Summary, no_progress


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
        check_output(video, VIDEO_SUFFIXES, [source, *chosen.files])
    with Run(source, chosen, progress) as run, ExitStack() as stack:
        overlay = stack.enter_context(VideoWriter(video, run.footage.fps)) if video else None
        write = stack.enter_context(table_writer(output))
        # Decoding twice costs less than holding colour copies of all the frames that the detector reads ahead.
        pictures = stack.enter_context(closing(run.footage.colour_frames()))
        for _, detections in run:
            write(detections)
            if overlay:
                overlay.write(draw(next(pictures).pixels, detections), detections.time_s)
    return run.summary
