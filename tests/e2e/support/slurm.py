"""A real Slurm of one node, on loopback, with a configuration and a munge of its own."""

import getpass
import os
import socket
import subprocess
import tempfile
from pathlib import Path

from support.product import wait_for

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
KillWait=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=3
PartitionName=usual Nodes={host} Default=YES
PartitionName=nightly Nodes={host}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Slurm:
    def __init__(self):
        # A socket's path must be short.
        self.scratch = tempfile.TemporaryDirectory(prefix="slurm")
        folder = Path(self.scratch.name)
        folder.chmod(0o755)
        self.configuration = folder / "slurm.conf"
        host, ports = socket.gethostname().split(".")[0], (free_port(), free_port())
        self.configuration.write_text(
            CONFIGURATION.format(host=host, ports=ports, user=getpass.getuser(), folder=folder)
        )
        self.env = {"PATH": "/usr/sbin:/usr/bin:/bin", "SLURM_CONF": str(self.configuration)}
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(64))
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "log", "seed")]
        self.daemons = []
        self.start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_for((folder / "munge.socket").exists)
        self.start("slurmctld", "-D")
        self.start("slurmd", "-D")
        wait_for(lambda: "idle" in self("sinfo", "-h", "-o", "%T").split())

    def start(self, *words):
        self.daemons.append(subprocess.Popen(words, env=self.env))

    def __call__(self, *words):
        return subprocess.run(words, env=self.env, stdout=subprocess.PIPE, text=True).stdout

    def close(self):
        self("scancel", "--user", getpass.getuser())
        for daemon in reversed(self.daemons):
            daemon.terminate()
            daemon.wait()
        self.scratch.cleanup()
