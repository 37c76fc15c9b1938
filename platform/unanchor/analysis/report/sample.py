"""An account of the sample that adds up: everyone randomised, down to those analysed."""

import pandas as pd

from unanchor.analysis.log import DecisionLog
from unanchor.analysis.results import Analysis
from unanchor.analysis.wording import TextTable
from unanchor.spelling import count

RANDOMISED, CONSENTED, ANALYSED, EXCLUDED = "Randomised", "Consented", "Analysed", "Excluded"


def sample_table(analysis: Analysis) -> TextTable:
    """Empty when there is nothing to account for."""
    groups, conditions = _groups(analysis.log)
    counts = groups.groupby(conditions).sum().T
    counts = counts[sorted(counts, key=lambda name: name != analysis.reference)]
    if counts.shape[1] > 1:
        counts.insert(0, "(all)", counts.sum(axis="columns"), allow_duplicates=True)
    rows = [(str(label), *(f"{n:,}" for n in row)) for label, row in counts.iterrows()]
    return TextTable("The sample", ("People", *counts.columns), [*rows] * (len(rows) > 1))


def sample_sentences(analysis: Analysis) -> list[str]:
    log, overall = analysis.log, analysis.overall
    totals = _groups(log)[0].sum()
    given = (
        f"{count(overall.decisions, 'answer')} in "
        f"{count(log.frame['sequence'].nunique(), 'sequence')}"
    )
    if (first := totals.index[0]) == ANALYSED:
        sentences = [f"The log holds {given}, by {count(overall.participants, 'participant')}."]
    else:
        lost = [f"{totals[why]:,} {words}" for why, words in _LOSSES.items() if why in totals]
        sentences = [
            f"Of the {count(totals[first], 'participant')} {_ENTERED[first]}, "
            + (f"{', '.join(lost)}, and the other {totals[ANALYSED]:,} " if lost else "all ")
            + f"are analysed, finished or not, with {given}."
        ]
    if excluded := totals.get(EXCLUDED):
        sentences.append(
            f"Of these, {excluded:,} {'is' if excluded == 1 else 'are'} marked as excluded, which "
            f"leaves {totals[ANALYSED] - excluded:,}. Results are given with and without them."
        )
    return sentences


def exclusion_table(log: DecisionLog) -> TextTable:
    people = log.participants
    reasons = pd.Series([], dtype="str")
    if people is not None:
        analysed = people["participant"].isin(log.frame["participant"])
        reasons = people.loc[analysed & (people["excluded"] == 1), "exclusion_reason"]
    # A report gets passed on, and a researcher's own words may name the person.
    reasons = reasons.str.replace(r"(?s)researcher:.*", "a researcher's decision", regex=True)
    rows = [(str(why), f"{n:,}") for why, n in reasons.value_counts().items()]
    return TextTable("Reasons for exclusion", ("Reason", "People"), [*rows])


_ENTERED = {RANDOMISED: "randomised", CONSENTED: "who consented"}
_LOSSES = {
    "Answers withdrawn or erased": "had their answers withdrawn or erased",
    "Gave no answer": "gave no answer",
    "No answer that counts": "gave only answers that are left out, such as those for practice",
}


def _groups(log: DecisionLog) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    """Whether each person is in each group, and their condition. Empty groups are left out."""
    if log.participants is None or log.study is None:
        marks = [name for name in ("finished", "excluded") if name in log.frame]
        people = log.frame.groupby(["participant", "condition"])[marks].max().reset_index()
        analysed = pd.Series(True, people.index)
        groups = {ANALYSED: analysed}
        if "finished" in people:
            groups |= {"– finished": people["finished"], "– did not finish": ~people["finished"]}
    else:
        people = log.participants
        analysed = people["participant"].isin(log.frame["participant"])
        retracted, silent = people["retracted"] == 1, people["decisions"] == 0
        first = RANDOMISED if people["condition"].nunique() > 1 else CONSENTED
        groups = {first: pd.Series(True, people.index)}
        groups |= {
            f"– {label.lower()}": people["outcome"] == outcome
            for outcome, label in log.study.outcomes.items()
        }
        losses = (retracted, ~retracted & silent, ~retracted & ~silent & ~analysed)
        groups |= dict(zip(_LOSSES, losses, strict=True)) | {ANALYSED: analysed}
    if log.has_exclusions:
        excluded = analysed & (people["excluded"] == 1)
        groups |= {EXCLUDED: excluded, "Not excluded": analysed & ~excluded}
    table = pd.DataFrame(groups).fillna(False).astype(bool)
    return table.loc[:, table.any()], people["condition"]
