"""`make bench`: every benchmark, or those named, each in a process of its own on one thread."""

import os
import subprocess
import sys
from pathlib import Path

found = sorted(
    path.stem
    for path in Path(__file__).parent.glob("[!_]*.py")
    if "\ndef main(" in path.read_text()
)
if unknown := set(sys.argv[1:]) - set(found):
    sys.exit(f"There is no benchmark {', '.join(unknown)}. Choose from: {', '.join(found)}.")
one_thread = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
failed = []
for name in sys.argv[1:] or found:
    print(f"\n## {name}\n", flush=True)
    if subprocess.run([sys.executable, "-m", f"tests.bench.{name}"], env=one_thread).returncode:
        failed.append(name)
sys.exit(f"Could not run: {', '.join(failed)}" if failed else 0)
