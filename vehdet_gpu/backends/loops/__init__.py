"""Numba twins of the stages in `cpu_reference`, under the same names and with the same results."""

from .blocks import pyramid
from .boxes import confirm, suppress
from .camera import fit_camera
from .clusters import cluster
from .features import anchors, corners
from .flow import motion_vectors, track_anchors, track_corners
from .grid import lay_grid
from .patches import channels, place_patches
from .windows import peak_boxes, score_windows
