"""Boots the guest on a copy of the source tree, and runs one shell script in it."""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.lab.image import CACHE, ROOT

SOURCES = "pyproject.toml README.md LICENSE common collector positioner systemd deploy tests"
TIMEOUT_S = 60 * 60  # Of one boot.
COMPUTERS = {
    # numpy's wheels need SSE4.2, and wider vectors are slow to emulate. With two processors,
    # QEMU 7.2 now and then crashes a kernel that is patching its own code.
    "amd64": ("qemu-system-x86_64 -cpu Nehalem -smp 1 -m 2048", "ttyS0"),
    # The processor and memory of a Pi Zero 2 W.
    "arm64": ("qemu-system-aarch64 -machine virt -cpu cortex-a53 -smp 2 -m 512", "ttyAMA0"),
}

JOB = """\
[ -d /src ] || { mkdir /src && tar -xf /share/source.tar -C /src --no-same-owner; }
cd /src
export HOME=/root PYTHONUNBUFFERED=1 PYTHONPATH=/src:/src/common:/src/collector:/src/positioner
PYTHONPATH=$PYTHONPATH:/opt/lab
bash /share/script
"""


def run_in_guest(image, arch, files):
    """Put files in /share, stream the output of the one named `script`, and return its status.

    If the script makes /share/again, the guest boots again with the same disk, and reruns it.
    """
    with tempfile.TemporaryDirectory(prefix="locant-lab-", dir=CACHE) as folder:
        share, disk = Path(folder, "share"), Path(folder, "disk")
        share.mkdir()
        for name, content in {**files, "job": JOB.encode(), "again": b""}.items():
            (share / name).write_bytes(content)
        with tarfile.open(share / "source.tar", "w") as archive:
            for name in SOURCES.split():
                archive.add(ROOT / name, name, filter=_without_caches)
        subprocess.run(["cp", "--sparse=always", image / "disk", disk], check=True)
        command = _qemu(image, arch, disk, share)
        try:
            while (share / "again").exists():
                for name in ("again", "rc"):
                    (share / name).unlink(missing_ok=True)
                _boot(command)
            return int((share / "rc").read_text())
        except (subprocess.TimeoutExpired, FileNotFoundError):
            console = (share / "console").read_text(errors="replace")
            sys.exit(f"The guest did not finish its script. Its console ends:\n{console[-3000:]}")


def _boot(command):
    # The pipe stays open: at the end of its input, QEMU would stop passing on the guest's output.
    with subprocess.Popen(command, stdin=subprocess.PIPE) as qemu:
        try:
            qemu.wait(TIMEOUT_S)
        finally:
            qemu.kill()


def _without_caches(member):
    return None if "__pycache__" in member.name else member


def _qemu(image, arch, disk, share):
    computer, console = COMPUTERS[arch]
    return [
        *computer.split(),
        *("-accel", "tcg", "-no-reboot"),
        *("-nic", "none", "-display", "none", "-monitor", "none", "-device", "virtio-rng-pci"),
        *("-serial", f"file:{share}/console", "-chardev", "stdio,id=output"),
        *("-device", "virtio-serial-pci", "-device", "virtserialport,chardev=output,name=output"),
        *("-kernel", image / "kernel", "-initrd", image / "initrd"),
        *("-append", f"console={console} quiet panic=-1 net.ifnames=0 mitigations=off"),
        *("-drive", f"file={disk},format=raw,if=virtio,cache=unsafe"),
        *("-virtfs", f"local,path={share},mount_tag=share,security_model=none"),
    ]
