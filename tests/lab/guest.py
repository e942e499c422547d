"""Boots the guest on a copy of the source tree, and runs one shell script in it."""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.lab.image import ROOT

SOURCES = "pyproject.toml README.md LICENSE common collector positioner systemd deploy tests"
TIMEOUT_S = 45 * 60

JOB = """\
mkdir /src && cd /src && tar -xf /share/source.tar --no-same-owner
export HOME=/root PYTHONUNBUFFERED=1 PYTHONPATH=/src:/src/common:/src/collector:/src/positioner
PYTHONPATH=$PYTHONPATH:/opt/lab
bash /share/script
"""


def run_in_guest(image, script):
    """Stream the script's output and return its exit status. The disk keeps no change."""
    with tempfile.TemporaryDirectory(prefix="locant-lab-") as folder:
        share = Path(folder)
        (share / "job").write_text(JOB)
        (share / "script").write_text(script)
        with tarfile.open(share / "source.tar", "w") as archive:
            for name in SOURCES.split():
                archive.add(ROOT / name, name, filter=_without_caches)
        try:
            subprocess.run(_qemu(image, share), stdin=subprocess.DEVNULL, timeout=TIMEOUT_S)
            return int((share / "rc").read_text())
        except (subprocess.TimeoutExpired, FileNotFoundError):
            console = (share / "console").read_text(errors="replace")
            sys.exit(f"The guest did not finish its script. Its console ends:\n{console[-3000:]}")


def _without_caches(member):
    return None if "__pycache__" in member.name else member


def _qemu(image, share):
    return [
        *("qemu-system-x86_64", "-accel", "tcg", "-smp", "1", "-m", "2048", "-no-reboot"),
        # numpy's wheels need SSE4.2, and wider vectors are slow to emulate.
        *("-cpu", "Nehalem", "-nic", "none", "-display", "none", "-monitor", "none"),
        *("-serial", f"file:{share}/console", "-serial", "stdio", "-device", "virtio-rng-pci"),
        *("-kernel", image / "kernel", "-initrd", image / "initrd"),
        *("-append", "console=ttyS0 quiet panic=-1 net.ifnames=0 mitigations=off"),
        *("-drive", f"file={image}/disk,format=raw,if=virtio,snapshot=on"),
        *("-virtfs", f"local,path={share},mount_tag=share,security_model=none"),
    ]
