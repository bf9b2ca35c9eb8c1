"""The stand-in punishes careless use of streams, and refuses what CuPy refuses."""

import importlib
import json
import math
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from tests.emulator import Counters, KernelFault, emulated_cupy
from tests.emulator.samples import cupy, cupyx, kernel
from tests.emulator.standin import CONTENTS

pytestmark = pytest.mark.cuda_emulated

Stream, Event, CUDARuntimeError = cupy.cuda.Stream, cupy.cuda.Event, cupy.cuda.runtime.CUDARuntimeError


def triple(source, target):
    kernel("scale")((1,), (source.size,), (source, target, np.int32(source.size)))


def ready(*values):
    return cupy.asarray(values, np.int32, blocking=True)


def test_it_is_installed_only_within_the_context():
    before = sys.modules.get("cupy")
    with emulated_cupy():
        assert importlib.import_module("cupy.cuda.memory") is cupy.cuda.memory
    assert sys.modules.get("cupy") is before


def test_a_download_arrives_only_once_it_is_waited_for(gpu):
    stream, host = Stream(non_blocking=True), cupyx.empty_pinned(1, np.int32)
    ready(7).get(out=host, stream=stream, blocking=False)
    Stream.null.synchronize()
    assert host[0] != 7
    stream.record().synchronize()
    assert host[0] == 7


@pytest.mark.parametrize(("allocate", "arrives"), [(cupyx.empty_pinned, 2), (np.empty, 1)])
def test_only_a_pinned_buffer_can_be_reused_too_early(gpu, allocate, arrives):
    host, device = allocate(4, np.int32)[1:2], ready(0)
    host[0] = 1
    device.set(host)
    host[0] = 2
    assert device.get()[0] == arrives


@pytest.mark.parametrize("waits", [True, False])
def test_a_stream_sees_anothers_work_only_if_it_waits(gpu, waits):
    copy, compute, values = Stream(non_blocking=True), Stream(non_blocking=True), ready(0)
    values.set(np.array([5], np.int32), stream=copy)
    if waits:
        compute.wait_event(copy.record())
    with compute:
        triple(values, values)
        assert values.get()[0] == (15 if waits else 0)


def test_an_upload_overtakes_a_kernel_that_it_did_not_wait_for(gpu):
    copy, compute, values, out = Stream(non_blocking=True), Stream(non_blocking=True), ready(1), ready(0)
    with compute:
        triple(values, out)
        values.set(np.array([5], np.int32), stream=copy)
        compute.wait_event(copy.record())
        assert out.get()[0] == 15


@pytest.mark.parametrize("non_blocking", [True, False])
def test_only_blocking_streams_wait_for_the_null_stream(gpu, non_blocking):
    assert (cupy.zeros(1, np.int32).get(stream=Stream(non_blocking=non_blocking))[0] != 0) == non_blocking


def test_a_graph_replays_its_work_while_its_memory_lives(gpu):
    values, side = ready(1), Stream(non_blocking=True)
    with Stream(non_blocking=True) as stream:
        stream.begin_capture()
        triple(values, values)
        side.wait_event(stream.record())
        with side:
            triple(values, values)
        stream.wait_event(side.record())
        graph = stream.end_capture()
        assert values.get()[0] == 1
        graph.launch()
        graph.launch(stream)
        assert values.get()[0] == 81
    assert (gpu.counters.launches, gpu.counters.graph_launches) == (4, 2)
    del values
    with pytest.raises(KernelFault, match="freed"):
        graph.launch()


def test_a_capture_refuses_waits_transfers_and_loose_ends(gpu):
    values, side = ready(1), Stream(non_blocking=True)
    with Stream(non_blocking=True) as stream:
        stream.begin_capture()
        for call in (stream.synchronize, values.get, lambda: values.set(np.ones(1, np.int32))):
            with pytest.raises(RuntimeError, match="capturing"):
                call()
        side.wait_event(stream.record())
        with side:
            values.fill(0)
        with pytest.raises(CUDARuntimeError, match="Unjoined"):
            stream.end_capture()


def test_elapsed_time_is_never_a_number(gpu):
    start, end = Event(), Event()
    start.record()
    end.record()
    with pytest.raises(CUDARuntimeError, match="NotReady"):
        cupy.cuda.get_elapsed_time(start, end)
    end.synchronize()
    assert math.isnan(cupy.cuda.get_elapsed_time(start, end))


def test_counters(gpu):
    values = cupy.asarray([1, 2], np.int32)
    triple(values, values)
    values[1:] = values[:1]
    assert values.get().tolist() == [3, 3]
    assert gpu.counters == Counters(uploads=1, downloads=1, host_waits=1, launches=2, allocations=1)
    gpu.counters.reset()
    assert gpu.counters == Counters()


def test_memory_runs_out_and_comes_back(gpu):
    gpu.memory_bytes = 4096
    view = cupy.empty(3000, np.uint8)[:10]
    assert cupy.cuda.Device().mem_info == (1024, 4096)
    with pytest.raises(cupy.cuda.memory.OutOfMemoryError):
        cupy.empty(2000, np.uint8)
    del view
    assert cupy.empty(4096, np.uint8).nbytes == 4096


def test_devices():
    with emulated_cupy(device_count=2):
        with cupy.cuda.Device(1):
            elsewhere = ready(1)
        with pytest.raises(ValueError, match="on device 1"):
            triple(elsewhere, elsewhere)
        with pytest.raises(CUDARuntimeError, match="InvalidDevice"):
            cupy.cuda.runtime.getDeviceProperties(2)
    with emulated_cupy(device_count=0), pytest.raises(CUDARuntimeError, match="NoDevice"):
        cupy.cuda.runtime.getDeviceCount()


def test_dlpack_shares_memory(gpu):
    frames = cupy.asarray(np.arange(6).reshape(2, 3))
    imported = cupy.from_dlpack(frames[:, 1])
    assert imported.data.ptr == frames.data.ptr + 8
    assert cupy.ascontiguousarray(imported).get().tolist() == [1, 4]


@pytest.mark.parametrize("peek", [int, bool, np.asarray, lambda value: value == 1])
def test_the_host_cannot_read_device_values(gpu, peek):
    with pytest.raises(TypeError, match="get"):
        peek(ready(1)[0])


# What real CuPy can answer with no driver, on an array `a` of 4 x 6 int32 that points at no real memory.
COMPARED = [
    *("a[1, 2].shape", "a[1:3].data.ptr - a.data.ptr", "a[:, ::2].flags.c_contiguous", "a.reshape(-1, 8).strides"),
    *("a.view(np.dtype('u1,u2,u1,i4')).shape", "a[0, :3].view('i8')", "a.reshape(5)", "np.asarray(a)", "a.set([1])"),
    *("a.set(np.zeros((4, 6)))", "a.set(np.zeros(24, 'i4'))", "a[:, ::2].set(np.zeros((4, 3), 'i4'))"),
    *("cupy.empty(-1)", "cupy.empty(2.0)", "cupy.empty(1, [('x', 'i4')])", "cupy.empty(1, object)"),
    *("cupy.RawModule('')", "cupy.RawModule(code='', options=[])", "cupy.from_dlpack(np.zeros(1))"),
    *(f"bool({module}.{member.__name__})" for module, members in CONTENTS.items() for member in members),
]
OUTCOMES = """
import cupy, cupyx, numpy as np
def outcome(expression):
    try:
        return repr(eval(expression))
    except Exception as error:
        return type(error).__name__
"""
REAL_CUPY = """
import json, sys
nowhere = cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(4096, 96, None, device_id=0), 0)
a = cupy.ndarray((4, 6), "i4", nowhere)
print(json.dumps({expression: outcome(expression) for expression in sys.argv[1:]}))
"""


def test_it_answers_as_cupy_does():
    if not find_spec("cupy"):
        pytest.skip("CuPy is not installed")
    real = subprocess.run([sys.executable, "-c", OUTCOMES + REAL_CUPY, *COMPARED], capture_output=True, check=True)
    with emulated_cupy():
        scope = {"a": cupy.empty((4, 6), "i4")}
        exec(OUTCOMES, scope)
        assert {expression: scope["outcome"](expression) for expression in COMPARED} == json.loads(real.stdout)
