"""Live video on loopback: an RTSP server and a UDP sender."""

import base64
import re
import socket
import struct
import threading
from contextlib import contextmanager, suppress
from fractions import Fraction

import av
import numpy as np

from tests.footage import FPS, LOSSLESS

LOGIN = "pilot:s3cr3t"
SDP = "v=0\r\ns=drone\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"
PAYLOAD = 1300


def encoded(frames):
    """The H.264 of each grey frame, in full range and without loss."""
    coder = av.CodecContext.create("libx264", "w")
    coder.options = LOSSLESS | {"tune": "zerolatency"}
    (coder.height, coder.width), coder.pix_fmt, coder.color_range = frames[0].shape, "yuv420p", 2
    coder.time_base, coder.framerate = Fraction(1, FPS), FPS
    packets = []
    for tick, grey in enumerate(frames):
        frame = av.VideoFrame.from_ndarray(np.dstack([grey] * 3), "rgb24").reformat(format="yuv420p", dst_color_range=2)
        frame.pts = tick
        packets += coder.encode(frame)
    return [bytes(packet) for packet in packets + coder.encode(None)]


def rtp(pictures):
    """Packets as RFC 6184 has them, framed for the RTSP connection."""
    number = 0
    for tick, picture in enumerate(pictures):
        payloads = []
        for unit in filter(None, re.split(b"\0?\0\0\1", picture)):
            parts = [unit[start : start + PAYLOAD] for start in range(1, len(unit), PAYLOAD)]
            marks = [0x80, *[0] * (len(parts) - 2), 0x40]
            fragments = (bytes([unit[0] & 0xE0 | 28, unit[0] & 31 | m]) + p for m, p in zip(marks, parts, strict=True))
            payloads += fragments if len(parts) > 1 else [unit]
        for place, payload in enumerate(payloads, 1):
            number += 1
            head = struct.pack(">BBHII", 0x80, 96 | 0x80 * (place == len(payloads)), number, tick * 90_000 // FPS, 1)
            yield struct.pack(">cBH", b"$", 0, len(head) + len(payload)) + head + payload


@contextmanager
def rtsp_server(*sessions):
    """Its address. Each client that logs in is sent the next list of pictures, and then nothing: the stream stalls."""
    waiting = list(sessions)

    def talk(connection):
        with connection, connection.makefile("rb") as reader, suppress(OSError):
            while request := b"".join(iter(lambda: reader.readline().rstrip(b"\r\n") + b"\n", b"\n")).decode():
                status, headers, body = "200 OK", "Session: 1\r\n", ""
                if base64.b64encode(LOGIN.encode()).decode() not in request:
                    status, headers = "401 Unauthorized", 'WWW-Authenticate: Basic realm="drone"\r\n'
                elif request.startswith("DESCRIBE"):
                    headers, body = "Content-Type: application/sdp\r\n", SDP
                elif request.startswith("SETUP"):
                    headers += "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n"
                headers += f"CSeq: {re.search(r'CSeq: ([0-9]+)', request)[1]}\r\nContent-Length: {len(body)}\r\n"
                connection.sendall(f"RTSP/1.0 {status}\r\n{headers}\r\n{body}".encode())
                if request.startswith("PLAY") and waiting:
                    connection.sendall(b"".join(rtp(waiting.pop(0))))

    def serve():
        with suppress(OSError):
            while True:
                threading.Thread(target=talk, args=server.accept()[:1], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield f"rtsp://{LOGIN}@127.0.0.1:{server.getsockname()[1]}/live?key=t0ken"
        finally:
            with suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)


@contextmanager
def udp_sender(transport_stream):
    """Its address. The file is sent over and over, so its timestamps keep starting again."""
    data, stopped = transport_stream.read_bytes(), threading.Event()
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()

    def send():
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            sender.bind(("127.0.0.1", 0))
            while not stopped.is_set():
                for start in range(0, len(data), 7 * 188):
                    sender.sendto(data[start : start + 7 * 188], address)
                    stopped.wait(0.005)

    thread = threading.Thread(target=send)
    thread.start()
    try:
        yield f"udp://127.0.0.1:{address[1]}"
    finally:
        stopped.set()
        thread.join()
