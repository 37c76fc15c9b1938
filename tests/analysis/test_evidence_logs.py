from pathlib import Path

import pytest

from unanchor.analysis import LogColumns, adjust, analyze, read_log
from unanchor.errors import UnanchorError
from unanchor.experiments.analysis_logs import planted_log

LOG = planted_log(0, raters=10, pool=40).drop(columns="truth")


def test_an_evidence_log_has_no_bias_figure_and_cannot_be_adjusted():
    log = LOG.assign(shown='["r1", "r2"]', ordering_version="random", fingerprint="8d25")
    result = analyze(log).to_dict()
    assert result["agreement"]
    for summary in (result["overall"], *result["conditions"].values()):
        assert summary["paper_bias"] is None and summary["paper_bias_shuffled"] is None
    with pytest.raises(UnanchorError, match="evidence study"):
        adjust(log)


def test_an_evidence_export_of_0_1_0_is_one_still_and_a_trimmed_one_can_say_so():
    export = Path(__file__).parents[1] / "fixtures/0.1.0/evidence/pilot-decisions.csv"
    assert read_log(export).task == "evidence"
    assert read_log(LOG, LogColumns(task="evidence")).is_evidence_task


@pytest.mark.parametrize("shown", ["2024-01-31 09:00", "[thumbnail]", '["a.png"]'])
def test_another_tools_column_called_shown_makes_no_evidence_log(shown):
    analysis = analyze(LOG.assign(shown=shown, task="evidence"))
    assert analysis.agreement is None
    assert analysis.effects == analyze(LOG).effects
