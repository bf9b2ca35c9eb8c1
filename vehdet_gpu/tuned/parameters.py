"""What can be tuned, and the values that are tried. A settings file may hold any value between a row's ends."""

Values = dict[str, float]

THRESHOLD = "threshold"
MAX_THRESHOLD = 1000

TRIED: dict[str, dict[str, tuple[float, ...]]] = {
    "video": {
        "lag_s": (0.075, 0.115, 0.155, 0.235, 0.315),
        "change": (4, 7, 10, 15, 22),
        "corner": (2, 8, 32),
        "min_speed_mps": (0.4, 0.8, 1.2, 2.0),
        "parallax": (0.0, 0.03, 0.06, 0.12),
        "explained": (0.6, 0.7, 0.8, 0.9),
        "min_weight": (0, 5, 10, 20, 40),
        "min_inside": (1, 2, 3),
        "duplicate": (0.05, 0.15, 0.25, 0.4),
        "berth_m": (0.0, 0.45, 0.9, 1.5),
    },
    "boosted": {
        "orientations": (6, 8, 12, 18),
        "duplicate": (0.1, 0.25, 0.4, 0.6),
        "length_m": (3.7, 4.1, 4.5, 5.0, 5.6),
        "width_m": (1.5, 1.65, 1.8, 2.0, 2.2),
    },
    "hough": {
        "canny_mask": (3, 5, 7),
        "canny_low": (50.0, 100.0, 200.0, 400.0, 800.0, 1600.0),
        "canny_high": (200.0, 400.0, 800.0, 1600.0, 3200.0),
        "tolerance_m": (0.0, 0.15, 0.3, 0.45),
        "orientations": (6, 12, 18, 24),
        "duplicate": (0.1, 0.25, 0.4, 0.6),
        "length_m": (3.7, 4.1, 4.5, 5.0, 5.6),
        "width_m": (1.5, 1.65, 1.8, 2.0, 2.2),
    },
}
