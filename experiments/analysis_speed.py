"""The unadjusted streak effect beside lme4's, and the commands' time and memory."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from unanchor.analysis.models.decision_model import DecisionModel
from unanchor.analysis.models.decisions import Decisions
from unanchor.analysis.models.effects import History
from unanchor.analysis.wording import with_interval
from unanchor.experiments.analysis_logs import planted_log

GLMER = """
suppressMessages(library(lme4))
rows <- read.csv(commandArgs(TRUE)[1])
took <- system.time(fit <- glmer(
    decision ~ streak + r + (1 + r | participant) + (1 | item), rows, binomial))
cat(coef(summary(fit))["streak", 1:2], took["user.self"] + took["sys.self"])
"""


def against_glmer(log: Path, scratch: Path) -> None:
    """Times are the processor's, for the fit alone."""
    frame = pd.read_csv(log)
    frame["r"] = (frame["rating"] - 3) / 2
    started = time.process_time()
    history = History(DecisionModel(Decisions.of(frame.assign(score=frame["r"], truth=np.nan))))
    effect = history.unadjusted("streak")
    print(f"Unanchor: {with_interval(effect, '+.3f')}, {time.process_time() - started:.2f} s")
    if not shutil.which("Rscript"):
        print("glmer: not run, because R is not installed (Debian: r-cran-lme4).")
        return
    decisions = Decisions.of(frame)
    decisions.frame.assign(streak=np.log1p(decisions.streak)).to_csv(scratch / "rows.csv")
    command = ["Rscript", "-e", GLMER.strip(), str(scratch / "rows.csv")]
    estimate, error, took = map(float, subprocess.check_output(command).split())
    low, high = estimate - 1.96 * error, estimate + 1.96 * error
    print(f"glmer: {estimate:+.3f} ({low:+.3f} to {high:+.3f}), {took:.2f} s")


def at_scale(decisions: int, scratch: Path) -> None:
    """Whole commands, from starting Python to the last line written."""
    log = scratch / f"{decisions}.csv"
    raters = -(-decisions // 30)
    pool, orders = max(300, decisions // 50), ("random", "adaptive")
    rows = planted_log(0, effect=0.3, drift="ar", orders=orders, raters=raters, pool=pool)
    rows.drop(columns=["strength", "induced", "points"]).to_csv(log, index=False)
    for name, *options in (["analyze", "--json"], ["adjust", "--out", f"{log}.out.csv"]):
        started = time.perf_counter()
        command = [sys.executable, "-m", "unanchor", name, str(log), *options]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{name} failed.")
        gigabytes = usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
        took = time.perf_counter() - started
        print(
            f"{name}, {30 * raters:,} decisions: {usage.ru_utime + usage.ru_stime:.1f} s of "
            f"processor, {took:.1f} s by the clock, {gigabytes:.2f} GB",
            flush=True,
        )


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("UNANCHOR_DATA"))
    parser.add_argument("--decisions", type=int, nargs="+", default=[10_000, 1_000_000])
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch:
        if options.data:
            against_glmer(options.data / "chi2022/decisions.csv", Path(scratch))
        else:
            print("glmer: not compared, because neither --data nor UNANCHOR_DATA is set.")
        for decisions in options.decisions:
            at_scale(decisions, Path(scratch))


if __name__ == "__main__":
    main()
