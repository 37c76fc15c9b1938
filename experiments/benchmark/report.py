"""Results as Markdown, ready to paste into docs/results.md."""

import os
import platform
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def hardware() -> str:
    """Call it first: the load average then tells whether anything else was running."""
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{len(os.sched_getaffinity(0))} cores of {cpu[1] if cpu else platform.machine()}, "
        f"Python {platform.python_version()}; load average at the start {os.getloadavg()[0]:.1f}."
    )


def publish(out: Path, *parts: str) -> None:
    text = "\n\n".join(part for part in parts if part) + "\n"
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(text)
    print(text, end="")
    progress(f"Written to {out}")
