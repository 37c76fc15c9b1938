from click.testing import CliRunner

from unanchor.experiments.benchmark.__main__ import main


def test_the_benchmark_finds_every_answer_stored_and_the_first_page_light(tmp_path):
    out = tmp_path / "benchmark.md"
    options = ["--database", "sqlite", "--seconds", "0.2", "--out", str(out)]
    result = CliRunner().invoke(main, ["ac", "ceiling", "page", *options], catch_exceptions=False)
    assert result.exit_code == 0
    rows = [line.strip("| ").split(" | ") for line in out.read_text().splitlines()]
    servers = [row for row in rows if "SQLite" in row]
    assert len(servers) == 2
    for *_, acknowledged, stored, errors in servers:
        assert acknowledged == stored and errors == "0"
    assert float(rows[-1][1].removesuffix(" KB")) < 20
