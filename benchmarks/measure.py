"""Runs a process for its time and peak memory, and finds the peers."""

import os
import platform
import signal
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from subprocess import PIPE
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
PEERS = ROOT / "benchmarks" / "peers"
REGPATH = Path(sys.executable).with_name("regpath")
RSCRIPT = os.environ.get("RSCRIPT", "Rscript")
ADELIE_PYTHON = os.environ.get("ADELIE_PYTHON", sys.executable)
TIME_LIMIT = 60

Command = Sequence[object]

_VERSION_COMMANDS = {
    "glmnet": [RSCRIPT, "-e", "library(data.table); cat(format(packageVersion('glmnet')))"],
    "adelie": [ADELIE_PYTHON, "-c", "import adelie; print(adelie.__version__)"],
}
# A child inherits its parent's peak memory, so a small process stands between them.
_REPORT_PEAK = (
    "import os, sys, time; start = time.perf_counter(); "
    "_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0); "
    "print(); print(time.perf_counter() - start, usage.ru_maxrss, sum(usage[:2])); "
    "sys.exit(bool(status))"
)
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    output: str
    cpu_seconds: float


def run(command: Command, folder: Path, limit: float | None = None) -> Measured | None:
    """None where the time limit stopped it."""
    arguments = [sys.executable, "-S", "-c", _REPORT_PEAK, *map(str, command)]
    with subprocess.Popen(
        arguments, cwd=folder, stdout=PIPE, stderr=PIPE, text=True, start_new_session=True
    ) as process:
        try:
            output, errors = process.communicate(timeout=limit)
        except subprocess.TimeoutExpired:
            return None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{errors}")
    output, _, report = output.rstrip().rpartition("\n")
    seconds, peak, cpu_seconds = map(float, report.split())
    return Measured(seconds, peak * _MAXRSS_BYTES / 1e6, output, cpu_seconds)


def fastest(commands: Sequence[Command], folder: Path, rounds: int = 5) -> list[Measured]:
    """Each command's best run. They take turns, so that a busy spell hits them alike."""
    runs = [[run(command, folder) for command in commands] for _ in range(rounds)]
    return [min(filter(None, own)) for own in zip(*runs)]


@cache
def peer_version(name: str) -> str | None:
    try:
        found = subprocess.run(_VERSION_COMMANDS[name], capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return found.stdout.strip()


def machine() -> str:
    own = [f"{name} {version(name)}" for name in ("regpath", "numpy", "scipy", "scikit-learn")]
    peers = [
        f"{name} {peer_version(name) or 'not installed: skipped'}" for name in _VERSION_COMMANDS
    ]
    return f"{os.cpu_count()} cores, {platform.machine()}; {', '.join(own + peers)}"


def header(*cells: str) -> None:
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells: object) -> None:
    shown = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {' | '.join(shown)} |", flush=True)
