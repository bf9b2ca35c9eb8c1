"""The definition of each stage, in plain NumPy and for one frame. `layout` has the conventions.

The other backends have a twin of each stage under the same name, and must give the same values bit for bit.
"""

from .blocks import pyramid
from .boxes import confirm, suppress
from .camera import fit_camera
from .clusters import cluster
from .features import anchors, corners
from .flow import motion_vectors, track_anchors, track_corners
from .grid import lay_grid
from .patches import channels, place_patches
from .windows import peak_boxes, score_windows

__all__ = [
    "anchors",
    "channels",
    "cluster",
    "confirm",
    "corners",
    "fit_camera",
    "lay_grid",
    "motion_vectors",
    "peak_boxes",
    "place_patches",
    "pyramid",
    "score_windows",
    "suppress",
    "track_anchors",
    "track_corners",
]
