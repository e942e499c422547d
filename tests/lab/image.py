"""Builds the guest's kernel, initramfs and disk, and caches them outside the checkout."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "locant-lab"
BYTECODE = "/var/cache/bytecode"  # In the guest.
PYTHONS = {"bookworm": "3.11", "trixie": "3.13"}

# About what Raspberry Pi OS Lite has, and the lab's own tools.
INSTALLED = """systemd systemd-sysv udev dbus kmod procps iproute2 iw rfkill wireless-regdb
    network-manager wpasupplicant hostapd openssl ca-certificates python3 python3-pip"""
# Left for the installer to fetch, from an apt repository on the guest's disk.
STAGED = "mosquitto mosquitto-clients python3-systemd"
MASKED = "hostapd getty.target apt-daily.timer apt-daily-upgrade.timer NetworkManager-wait-online"

JOB_UNIT = """\
[Unit]
RequiresMountsFor=/share
After=NetworkManager.service
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
ExecStart=/bin/sh -c 'stty -opost </dev/ttyS1; sh /share/job >/dev/ttyS1 2>&1; echo $$? >/share/rc'
[Install]
WantedBy=multi-user.target
"""


def image(suite):
    """The folder that holds `kernel`, `initrd` and `disk`, built if this recipe has none yet."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheels = [*project["project"]["dependencies"], *project["build-system"]["requires"], "pytest"]
    system = CACHE / f"{suite}-system-{_digest(Path(__file__).read_text())}"
    guest = CACHE / f"{suite}-guest-{_digest(system.name, *wheels)}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not guest.exists():
            _cached(system, lambda folder: _build_system(folder, suite))
            _cached(guest, lambda folder: _build_guest(folder, system, PYTHONS[suite], wheels))
    return guest


def _digest(*texts):
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12]


def _cached(folder, build):
    if folder.exists():
        return
    if os.geteuid() != 0:
        sys.exit("Building the guest needs root, for debootstrap. Run `sudo make lab`.")
    for stale in CACHE.glob(folder.name.rpartition("-")[0] + "-*"):
        shutil.rmtree(stale)
    print(f"Building {folder}", file=sys.stderr, flush=True)
    draft = folder.with_suffix(".draft")
    draft.mkdir()
    build(draft)
    draft.rename(folder)


def _run(*command, **options):
    done = subprocess.run([str(w) for w in command], capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{done.args} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def _inside(root, script):
    # A mount namespace of its own, so that nothing stays mounted under the cache.
    script = f"mount -t proc proc /proc\nexport DEBIAN_FRONTEND=noninteractive LC_ALL=C\n{script}"
    return _run("unshare", "--mount", "chroot", root, "/bin/sh", "-ec", script)


def _mirror():
    filters = ["Origin: Debian", "Label: Debian"]
    mirrors = _run("apt-get", "indextargets", "--format", "$(REPO_URI)", *filters).split()
    return mirrors[0] if mirrors else sys.exit("apt knows no Debian mirror. Run `apt-get update`.")


def _build_system(folder, suite):
    root = folder / "root"
    _run("unshare", "--mount", "debootstrap", "--variant=minbase", suite, root, _mirror())
    (root / "etc/systemd/system/lab-job.service").write_text(JOB_UNIT)
    _inside(
        root,
        f"""
        apt-get update
        apt="apt-get --yes --no-install-recommends -o DPkg::Options::=--force-unsafe-io"
        $apt install {" ".join(INSTALLED.split())}
        apt-get clean
        $apt install --download-only {STAGED}
        mkdir /share /srv/debs /tmp/boot
        mv /var/cache/apt/archives/*.deb /srv/debs

        # Unpacked, not installed: the packages would build an initramfs that we do not use.
        cd /tmp/boot
        apt-get download busybox-static \
            $(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ {{print $2}}')
        for deb in *.deb; do dpkg-deb --extract $deb .; done
        mkdir -p /usr/lib/modules
        mv $(find . -path '*lib/modules/*' -prune) /usr/lib/modules
        depmod $(ls /usr/lib/modules)

        cd /srv/debs
        for deb in *.deb; do
            name=$(dpkg-deb --field $deb Package).deb
            mv $deb $name
            dpkg-deb --field $name
            echo "Filename: ./$name"
            echo "Size: $(stat -c %s $name)"
            echo "SHA256: $(sha256sum <$name | cut -d' ' -f1)"
            echo
        done >Packages
        echo 'deb [trusted=yes] file:/srv/debs ./' >/etc/apt/sources.list
        apt-get update

        echo 'share /share 9p trans=virtio,version=9p2000.L,msize=262144 0 0' >/etc/fstab
        echo lab >/etc/hostname
        echo '127.0.0.1 localhost lab' >/etc/hosts
        : >/etc/resolv.conf
        systemctl enable lab-job
        systemctl mask {MASKED}
        """,
    )
    boot = root / "tmp/boot"
    next(boot.glob("boot/vmlinuz-*")).rename(folder / "kernel")
    _build_initrd(folder, root, next(boot.glob("**/bin/busybox")))
    shutil.rmtree(boot)


def _build_initrd(folder, root, busybox):
    """Debian's kernel has its disk and file system drivers as modules."""
    tree = folder / "initramfs"
    for name in ("dev", "new"):
        (tree / name).mkdir(parents=True)
    shutil.copy(busybox, tree)
    needs = _inside(
        root,
        "modprobe -S $(ls /usr/lib/modules) -a --show-depends "
        "virtio_pci virtio_blk crc32c_generic ext4",
    )
    lines = ["#!/busybox sh", "/busybox mount -t devtmpfs dev /dev"]
    for module in dict.fromkeys(word for word in needs.split() if word.startswith("/")):
        shutil.copy(root / module[1:], tree)
        lines.append(f"/busybox insmod /{Path(module).name}")
    lines.append("/busybox mount -t ext4 /dev/vda /new")
    lines.append("exec /busybox switch_root /new /sbin/init\n")
    (tree / "init").write_text("\n".join(lines))
    (tree / "init").chmod(0o755)
    _run("sh", "-c", "find . | cpio -o -H newc --quiet >../initrd", cwd=tree)


def _build_guest(folder, system, python, requirements):
    """Add the wheels, and a copy of them in /opt/lab for the lab's own code.

    Compiling scipy under emulation would take minutes. So it is done here, into a cache that the
    installed copy shares. Python checks each entry against the hash of its source.
    """
    root = folder / "root"
    _run("cp", "--archive", "--link", system / "root", root)
    _run(
        *(sys.executable, "-m", "pip", "download", "--only-binary=:all:"),
        *("--python-version", python, "--dest", root / "srv/wheels", *requirements),
        *(f"--platform=manylinux_2_{minor}_x86_64" for minor in range(17, 37)),
        "--platform=manylinux2014_x86_64",
    )
    _inside(
        root,
        f"""
        pip install --no-index --no-deps --no-compile --target /opt/lab /srv/wheels/*.whl
        export PYTHONPYCACHEPREFIX={BYTECODE}
        python3 -m compileall -f -qq -x /tests/ --invalidation-mode checked-hash \
            /opt/lab /usr/lib/python{python} /usr/lib/python3/dist-packages/pip
        mkdir -p {BYTECODE}/opt/locant/lib/python{python} /etc/systemd/system.conf.d
        ln -s {BYTECODE}/opt/lab {BYTECODE}/opt/locant/lib/python{python}/site-packages
        printf '[Manager]\\nDefaultEnvironment=PYTHONPYCACHEPREFIX={BYTECODE}\\n' \
            >/etc/systemd/system.conf.d/lab.conf
        """,
    )
    _run("mke2fs", "-q", "-t", "ext4", "-d", root, folder / "disk", "4G")
    shutil.rmtree(root)
    for name in ("kernel", "initrd"):
        shutil.copy(system / name, folder)
