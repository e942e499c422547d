"""Builds the guest's disk from a Debian system and wheels, and caches it outside the checkout."""

import fcntl
import hashlib
import os
import shutil
import sys
import time
import tomllib
from pathlib import Path

from tests.lab.system import build_system, inside, run

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "locant-lab"
BYTECODE = "/var/cache/bytecode"  # In the guest.
PYTHONS = {"bookworm": "3.11", "trixie": "3.13"}
MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
MASKED = """hostapd getty.target apt-daily.timer apt-daily-upgrade.timer NetworkManager-wait-online
    fstrim.timer e2scrub_all.timer e2scrub_reap dpkg-db-backup.timer"""

JOB_UNIT = """\
[Unit]
RequiresMountsFor=/share
After=NetworkManager.service
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
ExecStartPre=/bin/udevadm settle --timeout 600
TimeoutStartSec=infinity
ExecStart=/bin/sh -c 'sh /share/job >/dev/virtio-ports/output 2>&1; echo $$? >/share/rc'
[Install]
WantedBy=multi-user.target
"""


def image(suite, arch):
    """The folder that holds `kernel`, `initrd` and `disk`, built if this recipe has none yet."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheels = [*project["project"]["dependencies"], *project["build-system"]["requires"]]
    recipe = _digest((HERE / "system.py").read_text(), Path(__file__).read_text(), *wheels)

    def build(folder):
        # Bytecode is the same on every processor, so the host's kind of system compiles it.
        native, target = _system(suite, "amd64"), _system(suite, arch)
        python = _build_python(folder / "python", native, PYTHONS[suite], MACHINES[arch], wheels)
        _build_disk(folder, target, python)

    return _cached(f"{suite}-{arch}-guest", recipe, build)


def _system(suite, arch):
    recipe = _digest((HERE / "system.py").read_text())
    return _cached(f"{suite}-{arch}-system", recipe, lambda to: build_system(to, suite, arch))


def _digest(*texts):
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12]


def _cached(name, recipe, build):
    folder = CACHE / f"{name}-{recipe}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            if os.geteuid() != 0:
                sys.exit("Building the guest needs root. Run `sudo make lab`.")
            for stale in CACHE.glob(f"{name}-*"):
                shutil.rmtree(stale)
            print(f"Building {folder}", file=sys.stderr, flush=True)
            started_s, draft = time.monotonic(), folder.with_suffix(".draft")
            draft.mkdir()
            build(draft)
            draft.rename(folder)
            print(f"Built {name} in {time.monotonic() - started_s:.0f} s", file=sys.stderr)
    return folder


def _build_python(root, system, python, machine, requirements):
    """The wheels, and a copy of them in /opt/lab for the lab's own code.

    Compiling scipy under emulation would take minutes. So it is done here, into a cache that the
    installed copy shares. Python checks each entry against the hash of its source.
    """
    run("cp", "--archive", "--link", system / "root", root)
    tags = [f"manylinux_2_{minor}" for minor in range(17, 37)] + ["manylinux2014"]
    target = ["--only-binary=:all:", *(f"--platform={tag}_{machine}" for tag in tags)]
    run(
        *(sys.executable, "-m", "pip", "download", *target),
        *("--python-version", python, "--dest", root / "srv/wheels", *requirements),
    )
    inside(
        root,
        f"""
        pip install --no-index --no-deps --no-compile {" ".join(target)} \
            --target /opt/lab /srv/wheels/*.whl
        export PYTHONPYCACHEPREFIX={BYTECODE}
        python3 -m compileall -j0 -f -qq -x /tests/ --invalidation-mode checked-hash \
            /opt/lab /usr/lib/python{python} /usr/lib/python3/dist-packages/pip
        mkdir -p {BYTECODE}/opt/locant/lib/python{python}
        ln -s {BYTECODE}/opt/lab {BYTECODE}/opt/locant/lib/python{python}/site-packages
        """,
    )
    return root


def _build_disk(folder, system, python):
    root = folder / "root"
    run("cp", "--archive", "--link", system / "root", root)
    for path in ("srv/wheels", "opt/lab", BYTECODE[1:]):
        (python / path).rename(root / path)
    for path, text in {
        "etc/systemd/system/lab-job.service": JOB_UNIT,
        "etc/systemd/system.conf.d/lab.conf": "[Manager]\n"
        f"DefaultEnvironment=PYTHONPYCACHEPREFIX={BYTECODE}\n",
        "etc/fstab": "share /share 9p trans=virtio,version=9p2000.L,msize=262144 0 0\n",
        "etc/hostname": "raspberrypi\n",
        "etc/hosts": "127.0.0.1 localhost raspberrypi lab\n",
        "etc/resolv.conf": "",
    }.items():
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).unlink(missing_ok=True)  # It is a hard link into the system's folder.
        (root / path).write_text(text)
    (root / "share").mkdir()
    run("systemctl", f"--root={root}", "enable", "lab-job")
    run("systemctl", f"--root={root}", "mask", *MASKED.split())
    run("mke2fs", "-q", "-t", "ext4", "-d", root, folder / "disk", "4G")
    for tree in (root, python):
        shutil.rmtree(tree)
    for name in ("kernel", "initrd"):
        shutil.copy(system / name, folder)
