import shutil

import pandas as pd
import pytest

from unanchor.errors import UnanchorError
from unanchor.experiments import analysis_calibration
from unanchor.experiments.chi2022 import __main__ as chi2022
from unanchor.experiments.chi2022.release import BASELINE, rebuild


def test_the_papers_logs_are_rebuilt_from_the_release(data_dir, tmp_path, capsys):
    chi2022.main([str(data_dir / "chi2022/release"), "--out", str(tmp_path)])
    assert "0.815      0.580  -0.223" in capsys.readouterr().out

    def sequences(folder, name):
        log = pd.read_csv(folder / name)
        rows = log["condition"] + log["decision"].astype(str) + log["truth"].astype(str)
        return sorted(rows.groupby(log["participant"]).sum())

    for name in ("decisions.csv", "decisions-as-released.csv"):
        assert sequences(tmp_path, name) == sequences(data_dir / "chi2022", name)


def test_a_changed_pickle_is_never_loaded(data_dir, tmp_path):
    shutil.copytree(data_dir / "chi2022/release/review_sessions", tmp_path / "review_sessions")
    (tmp_path / BASELINE).parent.mkdir()
    (tmp_path / BASELINE).write_bytes(b"something else")
    with pytest.raises(UnanchorError, match="SHA-256"):
        rebuild(tmp_path)


def test_the_calibration_finds_what_it_plants(capsys):
    analysis_calibration.main(["--logs", "4", "--only", "rating-both-ar"])
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines()[2:]]
    assert [row[1] for row in rows] == ["previous_decision", "previous_strength"]
    for _cell, _measure, logs, truth, estimate, found, _coverage in rows:
        assert float(estimate) == pytest.approx(float(truth), abs=0.04)
        assert (logs, found) == ("4", "100.0%")
