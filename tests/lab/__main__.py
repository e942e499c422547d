"""`python -m tests.lab` runs every case; with --script, a script of your own."""

import argparse
import shutil
import sys
from pathlib import Path

from tests.lab.guest import run_in_guest
from tests.lab.image import PYTHONS, image

PROGRAMS = {
    "qemu-system-x86_64": "qemu-system-x86",
    "debootstrap": "debootstrap",
    "cpio": "cpio",
    "mke2fs": "e2fsprogs",
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.lab", description=__doc__)
    parser.add_argument("--suite", choices=PYTHONS, default="bookworm", help="The guest's Debian.")
    parser.add_argument("--script", type=Path, help="A bash script to run in the guest, in /src.")
    options = parser.parse_args()
    if missing := [package for name, package in PROGRAMS.items() if not shutil.which(name)]:
        sys.exit(f"The lab needs root, and: apt-get install {' '.join(missing)}")
    script = options.script.read_text() if options.script else "python3 -m tests.lab.cases"
    sys.exit(run_in_guest(image(options.suite), script))


main()
