"""The constants and records that every backend shares. The CUDA kernels get them as defines and structs.

Conventions:
- Positions are in pixels of the reduced picture, x right, y down, pixel centres at whole numbers.
- Integer positions and shifts count 1/ONE of a pixel.
- Reading outside a picture gives its nearest edge pixel.
- A camera is the homography from a frame to the earlier frame that it is compared with.
- Floats are float64, used only with + - * / sqrt and rint, in the order written.
- Of equal candidates, the first in its list wins.
"""

from typing import NamedTuple

import numpy as np

ONE = 256
LEVELS = 5  # of a pyramid, each half the size of the one before
MIN_SIDE = 32  # of a reduced picture
BLOCK = 8  # side of the square that is tracked, and in which corners are sought
CORNER_CELL = 4  # a block gives at most one corner for each square of this side
MIN_CHANGED = 3  # pixels of a block

LK_ITERATIONS = 6
LK_DAMPING = 4096  # on the structure tensor's diagonal, so that a plain edge does not slide along itself
LK_MAX_STEP = 2 * ONE
LK_SETTLED = ONE // 16
ANCHOR_RADIUS = 3  # of the search on the coarsest level
MAX_RADIUS = 24

DRAWS = 128  # RANSAC samples
REFITS = 3
INLIER_PX = 0.4
MIN_INLIERS = 12
MAX_ANCHORS = 1024
IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)

COVER_ALONG, COVER_ACROSS = 0.75, 0.875  # shares of its reach in which a cluster allows no other

LENGTHS = 3  # length scales of the window
WINDOW_W, WINDOW_H = 16, 32
FILL, FILL_ACROSS = 0.75, 0.6  # of the window, by a box of the scale's own length before it is refined
STEP_X, STEP_Y = 2, 4
PATCH_W, PATCH_H = 32, 56
COLUMNS, ROWS = (PATCH_W - WINDOW_W) // STEP_X + 1, (PATCH_H - WINDOW_H) // STEP_Y + 1
CELL = 2  # channels are pooled over squares of this side; features are sums of whole cells
CELLS_W, CELLS_H = PATCH_W // CELL, PATCH_H // CELL
WINDOW_CELLS = WINDOW_H // CELL, WINDOW_W // CELL
VIEWS = 4  # of a patch: now, the earlier ground, the earlier vehicle, the earliest ground
ORIENTATIONS = 7
CHANNELS = 16  # the orientations, then the channels that only a model with motion evidence reads
CONSTANT_CHANNELS = 2  # the last ones are the same all over a patch
STILL_CHANNELS = ORIENTATIONS + 2  # of those, what one picture can give: the orientations, the tone and the scale
TAN_1, TAN_2, TAN_3 = 58, 204, 532  # ONE * tan of the borders between orientations: 1, 3 and 5 times 180° / 14

MAX_DEPTH = 6  # of a tree
SCORE_ONE = 1024  # scores count 1/SCORE_ONE
REJECTED = -(2**30)
HIDDEN = 128  # units in each hidden layer of the box refiner
REFINER_SHIFT = 12
REFINER_ONE = 256  # the refiner's outputs count 1/REFINER_ONE
TURN_UNIT = 0.125  # the tangent of a turn that it calls 1
REFINER_LIMIT = 8191  # of a hidden unit
FIT = 5  # the refiner gives a shift across and along, length, width, turn, and then how well that box fits
PROBES = 32  # points that measure an overlap
HOPS = 3  # earlier frames in which a box is looked up

CORNER = np.dtype([("x", "i4"), ("y", "i4")], align=True)
MATCH = np.dtype(
    [
        ("x", "i4"),
        ("y", "i4"),
        ("dx", "i4"),  # from the corner to its place in the earlier frame
        ("dy", "i4"),
        ("error", "i4"),  # what is left of the block's difference there
        ("still_error", "i4"),  # the same, had it moved with the ground
        ("texture", "i4"),  # the block's summed gradient
    ],
    align=True,
)
CAMERA = np.dtype([("h", "f8", 9), ("seconds", "f8"), ("inliers", "i4"), ("ok", "i4")], align=True)
# A point and its shift over the ground since the earlier frame: a motion vector, or a cluster of them.
VECTOR = np.dtype([("x", "i4"), ("y", "i4"), ("vx", "i4"), ("vy", "i4"), ("weight", "i4")], align=True)
CLUSTER = np.dtype([("x", "i4"), ("y", "i4"), ("vx", "i4"), ("vy", "i4"), ("span", "i4")], align=True)
PATCH = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("ux", "f8"),  # the unit vector of travel, which is down the patch
        ("uy", "f8"),
        ("vx", "i4"),
        ("vy", "i4"),
        ("scale", "i4"),  # which of the LENGTHS
        ("pace", "i4"),  # the size of the shift, as a channel value
        ("cluster", "i4"),
        ("maps", "i4", (VIEWS, 6)),  # x, x per column, x per row, then the same for y, in 1/65536 pixel
    ],
    align=True,
)
BOX = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("ux", "f8"),
        ("uy", "f8"),
        ("length", "f8"),
        ("width", "f8"),
        ("vx", "i4"),
        ("vy", "i4"),
        ("score", "i4"),
        ("cluster", "i4"),
    ],
    align=True,
)
# One frame's thresholds, already in pixels.
LIMITS = np.dtype(
    [
        ("seconds", "f8"),  # since the earlier frame
        ("centre_x", "f8"),
        ("centre_y", "f8"),
        ("min_shift", "f8"),
        ("max_shift", "f8"),
        ("parallax", "f8"),  # a shift below this share of the camera's own is no motion
        ("steady", "f8"),  # share by which the motion since the earliest frame may differ from that foreseen
        ("same_shift", "f8"),  # two shifts this close are alike, however short
        ("along", "f8"),  # reach of a cluster from its leader
        ("across", "f8"),
        ("lane", "f8"),  # reach along the lane when a cluster's span is measured
        ("min_span", "f8", LENGTHS),  # for each length scale to be tried
        ("step_along", "f8", LENGTHS),  # picture pixels to a patch pixel
        ("step_across", "f8"),
        ("overlap", "f8"),  # that makes two boxes of one cluster the same vehicle
        ("duplicate", "f8"),  # the same, for boxes of different clusters
        ("berth", "f8"),  # least gap between two vehicles
        ("headway", "f8"),  # what the one in front adds to that, in shifts
        ("gate", "f8"),  # how far to the side of its foreseen place a box may have been
        ("anchor_step", "i4"),  # in blocks
        ("anchor_level", "i4"),
        ("corner_floor", "i4"),
        ("change_floor", "i4"),
        ("level", "i4"),  # on which vehicles are searched
        ("radius", "i4"),
        ("explained", "i4"),  # a vector's error is at most this many 1/ONE of its still error
        ("min_cluster", "i4"),  # vectors
        ("min_weight", "i4"),  # of all of them
        ("min_inside", "i4"),  # vectors in a box
        ("hops", "i4"),  # earlier frames that vote on a box
        ("candidate", "i4"),  # lowest score of a box
        ("threshold", "i4"),  # lowest score of a detection
    ],
    align=True,
)


class Cascade(NamedTuple):
    """T complete binary trees of N nodes. Node n has the children 2n + 1 (sum <= threshold) and 2n + 2."""

    features: np.ndarray  # [T, N, 5] int32 channel, left, top, right, bottom, in cells of the window
    thresholds: np.ndarray  # [T, N] int32
    leaves: np.ndarray  # [T, N + 1] int32
    rejections: np.ndarray  # [T] int32 a window whose partial sum falls below this is dropped


class Refiner(NamedTuple):
    """A perceptron with two hidden layers, from a window's cells to a correction of its box."""

    # Weights are [inputs / 2, HIDDEN, 2] int16: those of two inputs lie together, as dot-product instructions want.
    first: np.ndarray
    second: np.ndarray
    last: np.ndarray  # of whose outputs the first FIT + 1 are used
    biases: np.ndarray  # [3, HIDDEN] int32
