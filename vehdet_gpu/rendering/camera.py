"""What a lens, a sensor and an encoder do to grey pictures."""

from collections.abc import Sequence
from fractions import Fraction

import av
import cv2
import numpy as np

COMPRESSED_SHARE = 0.85
QUANTISERS = (16, 38)  # of x264: from nearly clean to heavy


def film(rng: np.random.Generator, pictures: Sequence[np.ndarray], size: tuple[int, int]) -> list[np.ndarray]:
    """Clean, oversized pictures as one randomly chosen camera would record them at `size`."""
    blur_px = rng.uniform(0.2, 0.5) if rng.random() < 0.55 else rng.uniform(0.5, 1.1)
    smear = rng.uniform(0.85, 1.3)
    halo, halo_px = max(rng.uniform(-0.8, 1.2), 0), rng.uniform(0.8, 1.8)
    noise, flicker = np.exp(rng.uniform(np.log(0.3), np.log(4))), rng.choice([0.002, 0.008, 0.025])
    curve = _tone_curve(rng)
    frames = []
    for picture in pictures:
        exposed = cv2.LUT(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), curve * rng.normal(1, flicker))
        frame = cv2.GaussianBlur(exposed, (0, 0), blur_px * smear, sigmaY=blur_px / smear)
        frame = cv2.addWeighted(frame, 1 + halo, cv2.GaussianBlur(frame, (0, 0), halo_px), -halo, 0)
        frame += noise * np.sqrt(12) * (rng.random(frame.shape, np.float32) - 0.5)
        frames.append(np.clip(frame + 0.5, 0, 255).astype(np.uint8))
    return compress(frames, round(rng.uniform(*QUANTISERS))) if rng.random() < COMPRESSED_SHARE else frames


def _tone_curve(rng: np.random.Generator) -> np.ndarray:
    """[256] gamma, then contrast, then haze and exposure."""
    level = np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.22))
    level += rng.uniform(-0.2, 0.7) * (level * level * (3 - 2 * level) - level)
    black = rng.uniform(0, 20) if rng.random() < 0.75 else rng.uniform(20, 90)
    white = rng.uniform(235, 300) if rng.random() < 0.8 else rng.uniform(black + 90, 235)
    return np.minimum(black + (white - black) * level, 255).astype(np.float32)


def compress(frames: Sequence[np.ndarray], quantiser: int) -> list[np.ndarray]:
    """Grey frames of even size, through H.264 and back."""
    rows, columns = frames[0].shape
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    assert isinstance(encoder, av.VideoCodecContext) and isinstance(decoder, av.VideoCodecContext)
    encoder.width, encoder.height, encoder.pix_fmt, encoder.time_base = columns, rows, "yuv420p", Fraction(1, 25)
    encoder.thread_count = decoder.thread_count = 1
    encoder.options = {"preset": "veryfast", "tune": "zerolatency", "qp": str(quantiser), "coder": "cavlc"}
    no_colour = np.full((rows // 2, columns), 128, np.uint8)
    packets = []
    for index, frame in enumerate(frames):
        picture = av.VideoFrame.from_ndarray(np.vstack([frame, no_colour]), format="yuv420p")
        picture.pts = index
        packets += encoder.encode(picture)
    packets += encoder.encode(None)
    return [picture.to_ndarray()[:rows].copy() for packet in [*packets, None] for picture in decoder.decode(packet)]
