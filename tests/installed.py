"""What a user installs: the Dockerfile's commands, run in a scratch folder, and then the demo.

    python -m tests.installed

No container engine is used: the image's paths are moved under the folder, and its port to loopback.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.servers import free_port
from tests.visitor import Visitor
from unanchor.experiments.harness.servers import Process

ROOT = Path(__file__).parents[1]
MOST_MEGABYTES = 900


def build_image(root, port):
    """Carry out the Dockerfile under `root`. Returns its environment, volume and command."""
    text = re.sub(r"(?<=[ =\"])(?=/\w)", str(root), (ROOT / "Dockerfile").read_text())
    text = text.replace("0.0.0.0", "127.0.0.1").replace("8000", str(port))
    env = os.environ | {"PATH": f"{Path(sys.executable).resolve().parent}:{os.defpath}"}
    last = {}
    for verb, rest in re.findall(r"(?m)^([A-Z]+) (.*)", text):
        last[verb] = rest
        if verb == "COPY":
            *sources, target = rest.split()
            Path(target).mkdir(parents=True, exist_ok=True)
            for source in (ROOT / name for name in sources):
                if source.is_dir():
                    shutil.copytree(source, target, dirs_exist_ok=True)
                else:
                    shutil.copy(source, target)
        elif verb == "RUN":
            line = re.sub(r"^python ", f"{sys.executable} ", rest)
            subprocess.run(line, shell=True, check=True, env=env, cwd=root)
        elif verb == "ENV":
            name, value = rest.split("=")
            env[name] = value.replace(f"${name}", env.get(name, ""))
        else:
            assert verb in ("FROM", "USER", "VOLUME", "EXPOSE", "CMD"), verb
    return env, Path(last["VOLUME"]), json.loads(last["CMD"])


def check_size(environment):
    assert not [*environment.glob("lib/*/site-packages/torch*")]
    megabytes = int(subprocess.check_output(["du", "-sm", environment]).split()[0])
    assert megabytes < MOST_MEGABYTES, megabytes
    print(f"The install takes {megabytes} MB.")


def main(root):
    port = free_port()
    env, volume, serve = build_image(root, port)
    check_size(root / "opt/unanchor")

    def unanchor(*arguments, code=0):
        command = ["unanchor", *arguments]
        done = subprocess.run(command, env=env, cwd=root, capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        return done

    unanchor("new", volume)
    with Process(serve, port, env=env, cwd=root) as server:
        assert Visitor(server.client, "visitor").finish().page.code
        server.process.terminate()
        assert server.process.wait(60) == 0
    assert (volume / "study.db").exists()

    port = free_port()
    demo = ["unanchor", "demo", "--no-browser", "--port", port]
    with Process(demo, port, env=env, cwd=root) as server:
        assert server.client.get("/static/participant.js").status_code == 200
        for number in range(4):
            assert Visitor(server.client, f"visitor-{number}").finish().page.code
        first_address = re.search(r"http://\S+", server.output)[0]
        assert 'name="consent"' in server.client.get(first_address).text

    analysis = json.loads(
        unanchor("analyze", "unanchor-demo", "--json", "--report", "r.html").stdout
    )
    assert set(analysis["conditions"]) == {"random", "heuristic", "dqn", "ac"}, analysis

    unanchor("new", "main-study")
    unanchor("simulate", "main-study", "--out", "pilot.csv")
    refusal = unanchor("train", "main-study", "--pilot", "pilot.csv", code=1).stderr
    assert "pip install" in refusal and "Traceback" not in refusal, refusal
    print("The installed demo ran from consent to analysis, without PyTorch.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
