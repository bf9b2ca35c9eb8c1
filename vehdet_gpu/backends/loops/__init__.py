"""Numba twins of the stages in `cpu_reference`, under the same names and with the same results."""

from vehdet_gpu.backends.loops.blocks import pyramid
from vehdet_gpu.backends.loops.boxes import confirm, suppress
from vehdet_gpu.backends.loops.camera import fit_camera
from vehdet_gpu.backends.loops.clusters import cluster
from vehdet_gpu.backends.loops.features import anchors, corners
from vehdet_gpu.backends.loops.flow import motion_vectors, track_anchors, track_corners
from vehdet_gpu.backends.loops.grid import lay_grid
from vehdet_gpu.backends.loops.patches import channels, place_patches
from vehdet_gpu.backends.loops.windows import peak_boxes, score_windows
