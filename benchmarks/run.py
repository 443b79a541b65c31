"""Run every speed benchmark, each in a process of its own. Keep the machine idle."""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    folder = Path(__file__).parent
    for script in [*sorted(folder.glob("speed_*.py")), folder / "every_estimator.py"]:
        print(f"\n## {script.name}", flush=True)
        subprocess.run([sys.executable, script], check=True)
