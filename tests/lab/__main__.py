"""`python -m tests.lab` runs the usual cases in a guest. docs/testing.md has the other runs."""

import argparse
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from tests.lab.guest import run_in_guest
from tests.lab.image import MACHINES, PYTHONS, ROOT, image

RELEASE = "1927ed3"
PROGRAMS = {"mmdebstrap": "mmdebstrap", "cpio": "cpio", "mke2fs": "e2fsprogs"}
EMULATORS = {
    "amd64": {"qemu-system-x86_64": "qemu-system-x86"},
    "arm64": {
        "qemu-system-aarch64": "qemu-system-arm",
        "qemu-aarch64-static": "qemu-user-static",
        "arch-test": "arch-test",
    },
}


def release():
    done = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if done.returncode:
        sys.exit(f"The upgrade needs commit {RELEASE}, which this checkout lacks. Fetch it.")
    return done.stdout


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.lab", description=__doc__)
    parser.add_argument("--suite", choices=PYTHONS, default="bookworm", help="The guest's Debian.")
    parser.add_argument("--arch", choices=MACHINES, default="amd64", help="arm64 has 512 MB.")
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--only", nargs="+", default=[], metavar="WORD", help="Cases, by name.")
    what.add_argument("--all", dest="only", action="store_const", const=["_"], help="Slow too.")
    what.add_argument("--upgrade", action="store_true", help=f"Upgrade release {RELEASE}.")
    what.add_argument("--script", type=Path, help="A bash script to run in the guest, in /src.")
    options = parser.parse_args()
    programs = PROGRAMS | EMULATORS[options.arch]
    if missing := [package for name, package in programs.items() if not shutil.which(name)]:
        sys.exit(f"The lab needs root, and: apt-get install {' '.join(missing)}")
    files = {"release.tar": release()} if options.upgrade else {}
    story = "tests.lab.upgrade" if options.upgrade else "tests.lab.cases"
    script = shlex.join(["python3", "-m", story, *options.only]).encode()
    files["script"] = options.script.read_bytes() if options.script else script
    sys.exit(run_in_guest(image(options.suite, options.arch), options.arch, files))


main()
