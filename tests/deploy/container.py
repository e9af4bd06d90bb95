"""Stands in for the image: a read-only root, a user with no name, and the Dockerfile's variables."""

import re
from pathlib import Path

from support import ROOT, binary

# As OpenShift would choose.
USER = "1000680000"


def runtime_stage() -> str:
    stages = (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", " ").split("\nFROM ")
    return stages[-1]


def image_variables() -> dict[str, str]:
    lines = re.findall(r"^ENV (.*)", runtime_stage(), re.MULTILINE)
    pairs = (word.split("=", 1) for line in lines for word in line.split())
    return {"PATH": "/usr/local/bin:/usr/bin:/bin", **dict(pairs)}


def system_programs() -> list[str]:
    folders = [folder for folder in ["/usr", "/bin", "/lib", "/lib64"] if Path(folder).exists()]
    return [word for folder in folders for word in ["--ro-bind", folder, folder]]


def sandboxed(mounts: list[str], variables: dict[str, str]) -> list[str]:
    """The start of a command line. `mounts` are bubblewrap's options."""
    command = ["bwrap", "--unshare-user", "--uid", USER, "--gid", "0", "--cap-drop", "ALL", "--clearenv"]
    for name, value in (image_variables() | variables).items():
        command += ["--setenv", name, value]
    command += [*mounts, "--tmpfs", "/usr/local", "--ro-bind", binary(), "/usr/local/bin/mqferry"]
    command += ["--remount-ro", "/usr/local"]
    return command + ["--bind", "/proc", "/proc", "--dev", "/dev", "--remount-ro", "/", "--chdir", "/"]
