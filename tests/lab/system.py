"""Builds a guest's Debian: its root folder, kernel and initramfs. Any edit here rebuilds it."""

import shutil
import subprocess
import sys
from pathlib import Path

# About what Raspberry Pi OS Lite has, and the lab's own tools.
INSTALLED = """systemd systemd-sysv udev dbus kmod procps iproute2 iw rfkill wireless-regdb
    network-manager wpasupplicant hostapd openssl ca-certificates python3 python3-pip"""
# Left for the installer to fetch, from an apt repository on the guest's disk.
STAGED = "mosquitto mosquitto-clients python3-systemd python3-tomlkit"


def run(*command, **options):
    done = subprocess.run([str(w) for w in command], capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{done.args} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
    return done.stdout


def inside(root, script):
    # A mount namespace of its own, so that nothing stays mounted under the cache.
    script = f"mount -t proc proc /proc\nexport DEBIAN_FRONTEND=noninteractive LC_ALL=C\n{script}"
    return run("unshare", "--mount", "chroot", root, "/bin/sh", "-ec", script)


def build_system(folder, suite, arch):
    root = folder / "root"
    run(
        *("unshare", "--mount", "mmdebstrap", "--variant=minbase", f"--architectures={arch}"),
        *("--dpkgopt=force-unsafe-io", "--skip=cleanup/apt/lists"),
        *(f"--include={' '.join(INSTALLED.split())}", suite, root, _mirror()),
    )
    inside(
        root,
        f"""
        apt-get --yes --no-install-recommends install --download-only {STAGED}
        mkdir /srv/debs /tmp/boot
        mv /var/cache/apt/archives/*.deb /srv/debs

        # Unpacked, not installed: the packages would build an initramfs that we do not use.
        cd /tmp/boot
        apt-get download busybox-static \
            $(apt-cache depends linux-image-{arch} | awk '/Depends: linux-image/ {{print $2}}')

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
        """,
    )
    boot = root / "tmp/boot"
    for deb in list(boot.glob("*.deb")):
        run("dpkg-deb", "--extract", deb, boot)
    (root / "usr/lib/modules").mkdir(exist_ok=True)
    shutil.move(next(boot.glob("**/lib/modules/*")), root / "usr/lib/modules")
    inside(root, "depmod $(ls /usr/lib/modules)")
    next(boot.glob("boot/vmlinuz-*")).rename(folder / "kernel")
    _build_initrd(folder, root, next(boot.glob("**/bin/busybox")))
    shutil.rmtree(boot)


def _mirror():
    filters = ["Origin: Debian", "Label: Debian"]
    mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)", *filters).split()
    return mirrors[0] if mirrors else sys.exit("apt knows no Debian mirror. Run `apt-get update`.")


def _build_initrd(folder, root, busybox):
    """Debian's kernel has its disk and file system drivers as modules."""
    tree = folder / "initramfs"
    for name in ("dev", "new"):
        (tree / name).mkdir(parents=True)
    shutil.copy(busybox, tree)
    needs = inside(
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
    run("sh", "-c", "find . | cpio -o -H newc --quiet >../initrd", cwd=tree)
