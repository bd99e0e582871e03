"""A campaign on a real one-node Slurm on loopback, which this starts. It needs root, and Debian's slurm-wlm and munge.

./dev test tests/slurm_trial.py
"""

import json
import os
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from record_helpers import HOSTILE, runs_of
from subject_helpers import wait_until
from test_campaign import actions, prepare

CONFIGURATION = """ClusterName=assay
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
MailProg=/bin/true
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName={host} NodeAddr=127.0.0.1 CPUs=1
PartitionName=main Nodes=ALL Default=YES
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def slurm():
    with tempfile.TemporaryDirectory() as name, ExitStack() as daemons:
        folder = Path(name)
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        host = socket.gethostname().split(".")[0]
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(host=host, ports=[free_port(), free_port()], folder=folder)
        )
        environment = {**os.environ, "SLURM_CONF": str(folder / "slurm.conf")}

        def start(*command):
            daemons.callback(daemons.enter_context(subprocess.Popen(command, env=environment)).terminate)

        def is_idle():
            return subprocess.run(["sinfo", "-h", "-o%T"], env=environment, capture_output=True).stdout == b"idle\n"

        files = (f"--{each}-file={folder}/munge.{each}" for each in ("key", "pid", "seed"))
        start("/usr/sbin/munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_until((folder / "munge.socket").exists)
        start("/usr/sbin/slurmctld", "-D")
        start("/usr/sbin/slurmd", "-D")
        wait_until(is_idle)
        yield environment["SLURM_CONF"]


def test_each_shard_is_a_task_and_both_sides_of_a_comparison_share_one(assay, slurm):
    assay.environment["SLURM_CONF"] = slurm
    assay.folder /= "it's 100%j"
    assay.folder.mkdir()
    command = (*prepare(assay, a="a 1 slow"), "--slurm")
    assert actions(assay.json(*command)) == ["ran"] * 5
    runs = [json.loads((run / "run.json").read_text()) for run in runs_of(assay)]
    assert all("--shard" in run["command"] and run["campaign"]["operator"] == HOSTILE for run in runs)
    assert [[side["subject"] for side in each["series"]] for run in runs for each in run["measurements"]] == [
        ["a", "b"]
    ]
    assert not list(assay.folder.rglob("owned"))
    assert actions(assay.json(*command)) == ["skipped"] * 5


def test_an_anomaly_stops_the_tasks_after_it(assay, slurm):
    assay.environment["SLURM_CONF"] = slurm
    reply = assay.json(*prepare(assay, b="b 2 sin", op="sin", more="threads = [1, 2]"), "--slurm", status=3)
    assert actions(reply) == ["ran"] * 5 + ["left"]
    assert "b on tiny/n2: wrong" in reply["anomaly"]


def test_a_job_that_slurm_refuses_says_so(assay, slurm):
    assay.environment["SLURM_CONF"] = slurm
    command = prepare(assay, more='slurm = { options = ["--partition=absent"] }')
    assert "Slurm did not take the job" in assay(*command, "--slurm", status=3).stderr
