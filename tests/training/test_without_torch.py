"""Commands in a process where PyTorch cannot be imported, as in the plain install."""

import json
import subprocess
import sys

SCRIPT = """
import json, sys
from click.testing import CliRunner
from unanchor.cli import main

class NoTorch:
    def find_spec(self, name, path, target=None):
        if name == "torch":
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, NoTorch())
results = [CliRunner().invoke(main, line, catch_exceptions=False) for line in json.load(sys.stdin)]
print(json.dumps([(result.exit_code, result.output) for result in results]))
"""


def test_only_fitting_to_a_pilot_needs_torch_and_says_so_first(make_study, run, tmp_path):
    study = make_study(conditions=["random", "planner"], items_per_participant=6)
    # Its items are missing, so any work on the study would end in another message.
    early = make_study("early", items={"file": "gone.csv"}, training={"pilot": "items.csv"})
    products = tmp_path / "products"
    run("new", products, "--example", "products")
    refused = [["train", early], ["simulate", early], ["power", early]]
    refused += [[command, study, "--pilot", study / "items.csv"] for command, _ in refused]
    working = [
        ["train", study],
        ["simulate", study],
        ["power", study, "--for", "accuracy", "--effort", 0.01, "--strength", 5],
    ]
    # Reading this pilot is the first thing that can go wrong with evidence weights.
    evidence = ["train", products, "--pilot", study / "items.csv"]
    lines = [[*map(str, line)] for line in (*refused, *working, evidence)]
    printed = subprocess.check_output(
        [sys.executable, "-c", SCRIPT], input=json.dumps(lines), text=True
    )
    *results, (_, about_evidence) = json.loads(printed)

    command = f"{sys.executable} -m pip install torch"
    if sys.platform == "linux":
        command += " --index-url https://download.pytorch.org/whl/cpu"
    for code, output in results[: len(refused)]:
        assert code == 1 and output.endswith(f"  {command}\n"), output
    for code, output in results[len(refused) :]:
        assert code == 0, output
    assert "items.csv" in about_evidence and "torch" not in about_evidence
