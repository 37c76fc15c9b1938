"""What users' files may not do to a terminal, or to participants."""

import pytest
from click.testing import CliRunner

from tests.visitor import Visitor
from unanchor.cli import main
from unanchor.study import folder as folders
from unanchor.tasks import build

ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m"


def test_escape_codes_in_a_file_never_reach_the_terminal(make_study, tmp_path):
    rows = [f"{ESCAPES}{n % 4},{n},{n % 3 % 2},{ESCAPES}{n % 2}" for n in range(40)]
    log = tmp_path / f"log{ESCAPES}.csv"
    log.write_text("\n".join([f"participant,position,decision,arm{ESCAPES}", *rows]), "utf-8")
    for arguments in (
        ["analyze", log, "--condition", f"arm{ESCAPES}"],
        ["analyze", log, "--decision", "participant"],
        ["analyze", log, "--item", "missing"],
        ["check", make_study(title=f"Red {ESCAPES}")],
    ):
        output = CliRunner().invoke(main, list(map(str, arguments)), color=True).output
        assert "title" in output
        assert not any(code in output for code in ("\x1b]", "\x07", "\x1b[2J", "\x9b"))


@pytest.mark.parametrize("name", ["consent.md", "study.toml"])
def test_another_code_page_stops_a_new_study_but_not_a_frozen_one(
    name, make_study, site, run, monkeypatch
):
    folder = make_study(title="Оценка отзывов о книгах", question="Вам понравилась бы эта книга?")
    (folder / "consent.md").write_text("Я согласен принять участие в этом опросе.", "utf-8")
    (folder / name).write_bytes((folder / name).read_text("utf-8").encode("cp1251"))
    assert f"{name} is not text in UTF-8" in run("check", folder, code=1).stderr
    with monkeypatch.context() as released:
        for module in (build, folders):
            released.setattr(module, "read_text", lambda path: path.read_text("cp1252", "replace"))
        Visitor(site(folder), "p").finish()
    run("check", folder)
    run("export", folder, "--out", folder / "export")
