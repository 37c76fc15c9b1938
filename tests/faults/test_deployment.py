"""The files in deploy/, with only their addresses and paths changed."""

import configparser
import re
import shlex
import shutil
import ssl
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest

from tests.visitor import Visitor
from unanchor.experiments.harness.crowd import Crowd
from unanchor.experiments.harness.servers import Process, free_port
from unanchor.study.wording import WORDING

DEPLOY = Path(__file__).parents[2] / "deploy"


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"no {name}")


def localised(name, changes):
    text = (DEPLOY / name).read_text()
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, str(new))
    return text


class Nginx(Process):
    def __init__(self, folder, first, second):
        folder.mkdir()
        request = "req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem"
        names = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        command = [program("openssl"), *request.split(), *names.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        self.folder, plain, self.secure_port = folder, free_port(), free_port()
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        changes = {
            "user www-data;": "daemon off;",
            "http {": "http {" + "".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds),
            "/run/": f"{folder}/",
            "/var/log/nginx": folder,
            "/etc/letsencrypt/live/study.example.org": folder,
            "listen 80;": f"listen 127.0.0.1:{plain};",
            "listen 443 ": f"listen 127.0.0.1:{self.secure_port} ",
            "127.0.0.1:8001": f"127.0.0.1:{first.port}",
            "# server 127.0.0.1:8002": f"server 127.0.0.1:{second.port}",
        }
        (folder / "nginx.conf").write_text(localised("nginx.conf", changes))
        super().__init__([program("nginx"), "-c", folder / "nginx.conf"], plain)
        self.tls = ssl.create_default_context(cafile=folder / "fullchain.pem")
        address = f"https://127.0.0.1:{self.secure_port}"
        self.secure = httpx.Client(base_url=address, verify=self.tls, trust_env=False, timeout=60)

    @property
    def logs(self):
        return "".join(path.read_text() for path in self.folder.glob("*.log")) + self.output


def test_caddy_serves_a_study_over_https_and_logs_no_id(make_loaded, tmp_path, cleanup):
    study, plain, secure_port = make_loaded(), free_port(), free_port()
    server = cleanup.enter_context(study.serve())
    site = localised("Caddyfile", {"study.example.org": "localhost", "8001": server.port})
    options = ["admin off", "default_bind 127.0.0.1", "local_certs", "skip_install_trust"]
    options += [f"http_port {plain}", f"https_port {secure_port}"]
    (tmp_path / "Caddyfile").write_text("\n".join(["{", *options, "}", site]))
    folders = dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(tmp_path))
    caddy = cleanup.enter_context(
        Process([program("caddy"), "run"], plain, env=folders, cwd=tmp_path)
    )
    deadline = time.monotonic() + 60
    while "certificate obtained" not in caddy.output:
        assert time.monotonic() < deadline, caddy.output
        time.sleep(0.05)
    authority = ssl.create_default_context(cafile=tmp_path / "caddy/pki/authorities/local/root.crt")
    transport = httpx.HTTPTransport(verify=authority, retries=5)
    address = f"https://localhost:{secure_port}"
    secure = httpx.Client(base_url=address, transport=transport, trust_env=False, timeout=60)

    redirect = caddy.client.get("/join?participant=worker-x", headers={"Host": "localhost"})
    assert redirect.headers["location"].startswith("https://localhost")
    assert Visitor(secure, "worker-1").finish().page.code
    assert len(study.stored()) == 8
    assert_signs_in(secure, server)

    server.kill()
    refusal = secure.get("/join?participant=worker-2")
    assert refusal.status_code == 503 and WORDING["unavailable"] in refusal.text
    assert "worker-" not in caddy.output and "remote_ip" not in caddy.output


def assert_signs_in(secure, server):
    key = re.search(r"/admin/login#(\w+)", server.output)[1]
    signed_in = secure.post(
        "/admin/login", data={"key": key}, headers={"Origin": str(secure.base_url)}
    )
    assert "Secure" in signed_in.headers["set-cookie"]
    assert secure.get("/admin/participants").status_code == 200
    return key


def test_two_servers_behind_nginx_survive_the_loss_of_one(make_loaded, postgres, tmp_path, cleanup):
    study = make_loaded(postgres)
    first, second = (cleanup.enter_context(study.serve("--workers", 1)) for _ in range(2))
    nginx = cleanup.enter_context(Nginx(tmp_path / "nginx", first, second))

    redirect = nginx.client.get("/join?participant=worker-x")
    assert redirect.headers["location"] == "https://study.example.org/join?participant=worker-x"
    assert nginx.secure.get("/healthz").json()["ready"]
    assert nginx.secure.get("/join&participant=worker-mangled").status_code == 404

    with Crowd(nginx.secure_port, tls=nginx.tls) as crowd:
        crowd.wait_for_answers(300)
        first.kill()
        crowd.wait_for_answers(300)
    assert study.problems(crowd.tally.acknowledged) == []
    # nginx passed what the dead server had been holding to the other, unknown to the participant.
    assert "POST /task 200" in nginx.logs and "upstream 502, 200" in nginx.logs
    assert crowd.tally.failures.total() <= 20, "more than a torn reply each"

    key = assert_signs_in(nginx.secure, second)

    visitor = Visitor(nginx.secure, "worker-last").begin()
    token = visitor.page.hidden["token"]
    second.kill()
    refusal = visitor.answer().page
    assert refusal.status == 503 and WORDING["unavailable"] in refusal.html
    assert "default-src 'none'" in refusal.response.headers["content-security-policy"]

    for private in ("worker-", token, "?", key):
        assert private not in nginx.logs
    # The servers' addresses come with a port, and a client's would not.
    assert not re.search(r"127\.0\.0\.1(?!:)", nginx.logs)


def test_the_service_unit_is_valid_and_its_command_serves_and_stops(make_loaded, tmp_path):
    study, port = make_loaded(), free_port()
    changes = {"/opt/unanchor/bin": Path(sys.executable).parent, "/var/lib/unanchor": tmp_path}
    unit = tmp_path / f"unanchor@{port}.service"
    unit.write_text(localised("unanchor@.service", changes))
    verify = [program("systemd-analyze"), "verify", "--recursive-errors=no", unit]
    verdict = subprocess.run(verify, capture_output=True, text=True)
    assert verdict.returncode == 0 and unit.name not in verdict.stderr, verdict.stderr

    parser = configparser.ConfigParser(interpolation=None)
    parser.read(unit)
    service = parser["Service"]
    host = service["Environment"].removeprefix("HOST=")
    command = service["ExecStart"].replace("${HOST}", host).replace("%i", str(port))
    with Process(shlex.split(command), port, umask=int(service["UMask"], 8)) as server:
        assert Visitor(server.client, "worker-1").finish().page.code
        server.process.terminate()
        assert server.process.wait(60) == 0
    assert len(study.stored()) == 8
