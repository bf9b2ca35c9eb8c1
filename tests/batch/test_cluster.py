"""A real Ray cluster of two nodes, on loopback only."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.footage import GSD
from vehdet_gpu.batch import batch
from vehdet_gpu.errors import VehdetError

pytestmark = pytest.mark.skipif(not find_spec("ray") or sys.platform != "linux", reason="it needs Ray, on Linux")

LOOPBACK = {"0100007F", "0000000000000000FFFF00000100007F", "00000000000000000000000001000000"}  # as /proc has them
RAY = sys.executable, "-m", "ray.scripts.scripts"
LISTENING = "0A"
NODES = """
from ray.cluster_utils import Cluster

node = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "object_store_memory": 80_000_000, "include_dashboard": False}
cluster = Cluster(initialize_head=True, head_node_args=node, enable_token_auth=True)
cluster.add_node(**node)
print(cluster.address, flush=True)
input()
"""


def ours(session):
    """The processes in the session that the test began. Ray moves its workers to process groups of their own."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(int(process.name)) == session:
                found.append(int(process.name))
    return found


def sockets(pids):
    """The local address, remote address and state of their TCP sockets."""
    links = set()
    for pid in pids:
        for descriptor in Path(f"/proc/{pid}/fd").glob("*"):
            with suppress(OSError):
                links.add(str(descriptor.readlink()))
    tables = [table.read_text().splitlines()[1:] for table in Path("/proc/net").glob("tcp*")]
    rows = [line.split() for table in tables for line in table]
    return [(row[1].split(":")[0], row[2].split(":")[0], row[3]) for row in rows if f"socket:[{row[9]}]" in links]


@pytest.fixture(scope="module")
def cluster():
    """Its address, the environment for joining it, and the session that its processes are in."""
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True)))
        # Without this file the head asks the clouds' metadata services where it runs, even with statistics off.
        (home / "ray_bootstrap_config.yaml").write_text("{}\n")
        environment = os.environ | {"HOME": str(home), "RAY_TMPDIR": str(home), "RAY_USAGE_STATS_ENABLED": "0"}
        environment |= {"RAY_AUTH_MODE": "token"}
        environment |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # on any system, this keeps Ray on loopback
        subprocess.run([*RAY, "get-auth-token", "--generate"], env=environment, check=True, capture_output=True)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        host = subprocess.Popen([sys.executable, "-c", NODES], env=environment, start_new_session=True, **pipes)
        stack.enter_context(host)
        stack.callback(stop, host.pid)
        address = next((line.strip() for line in host.stdout if line.startswith("127.0.0.1:")), None)
        assert address, "the cluster did not start"
        yield address, environment, host.pid


def stop(session):
    for pid in ours(session):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def writers(session):
    """The workers that are in the middle of a segment, with their parent, which is their node."""
    for pid in ours(session):
        with suppress(OSError):
            if any(".segment-" in str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir()):
                yield pid, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1]


def test_a_cluster_gives_the_rows_of_a_local_run_though_a_worker_is_killed(cluster, flights, tmp_path, results):
    address, environment, session = cluster
    command = [sys.executable, "-m", "vehdet_gpu", "batch", flights, "-o", tmp_path / "ray", "--ray", address]
    command += ["--gsd", str(GSD), "--segment", "3", "--track"]
    killed, nodes, seen = None, set(), []
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as driver:
        deadline = time.monotonic() + 240
        while driver.poll() is None and time.monotonic() < deadline:
            for pid, node in writers(session) if not killed or len(nodes) < 2 else ():
                nodes.add(node)
                if not killed:
                    os.kill(killed := pid, signal.SIGKILL)
                    seen = sockets([driver.pid, *ours(session)])
            time.sleep(0.02)
        driver.kill()
        assert "3 done, 0 skipped as already done, 0 failed" in driver.stdout.read()
    assert killed and len(nodes) == 2
    assert {local for local, _, _ in seen} | {remote for _, remote, state in seen if state != LISTENING} <= LOOPBACK
    assert any(state == LISTENING for _, _, state in seen)
    batch([flights], tmp_path / "local", gsd=GSD, track=True, backend="cpu")
    assert results(tmp_path / "ray") == results(tmp_path / "local")
    again = batch([flights], tmp_path / "ray", gsd=GSD, track=True).results
    assert sorted((result.status, result.segments) for result in again)[-1] == ("skipped", 8)


def test_a_wrong_address_is_refused_without_starting_a_cluster(flights, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        for address, message in (("local", "takes HOST:PORT"), (f"127.0.0.1:{port}", "no Ray cluster")):
            with pytest.raises(VehdetError, match=message):
                batch([flights], tmp_path, ray=address)
