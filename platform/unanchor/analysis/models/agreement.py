"""How closely each condition's decisions match the control's, product by product."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pandas as pd

from unanchor.analysis.models import tally
from unanchor.analysis.models.decisions import codes_of
from unanchor.analysis.models.estimate import Estimate
from unanchor.analysis.models.tally import FEWEST_PARTICIPANTS, Tally
from unanchor.evidence.conditions import CONTROL, RANDOM

METHOD = (
    f'Each condition was compared with the control ("{CONTROL}"), whose participants read every '
    "review, on the products that were decided in every condition. Agreement is the chance that "
    "one participant of the condition and one of the control decided alike, averaged over "
    "products; for the control itself it is the chance that two of its participants did. The gap "
    "is the mean absolute difference in the share of yes, and the gap by chance is its mean when "
    "each product's decisions are dealt to the two conditions at random. Intervals are 95% "
    "t-intervals from a linearised jackknife over participants, and apply to these products only."
)


@dataclass(frozen=True)
class ConditionMatch:
    participants: int
    decisions: int
    agreement: Estimate = field(default_factory=Estimate)
    gap: float | None = None
    gap_by_chance: float | None = None


@dataclass(frozen=True)
class Agreement:
    conditions: dict[str, ConditionMatch]
    contrasts: dict[str, Estimate]
    """Agreement minus that of the random condition."""
    yeses: pd.DataFrame
    counts: pd.DataFrame
    """Like `yeses`: a row for each product and a column for each condition."""
    compared: list[str]
    """The products that the control and every other condition decided."""
    method: str = METHOD

    @property
    def findings(self) -> list[str]:
        if CONTROL not in self.conditions:
            return [f'There are no decisions from the control, "{CONTROL}", to compare with.']
        if len(self.conditions) == 1:
            return [f'There are only decisions from the control, "{CONTROL}".']
        if not self.compared:
            return ["Too little data: no product has been decided in every condition."]
        found = [
            f'Readers in "{name}" decided as a reader of all the reviews did '
            f"{_percent(match.agreement.estimate)} of the time. Their share of yes for a product "
            f"was {_points(match.gap)} from the control's on average, where chance alone gives "
            f"{_points(match.gap_by_chance)}."
            for name, match in self.conditions.items()
            if name != CONTROL
        ]
        if (among := self.conditions[CONTROL].agreement.estimate) is not None:
            found.append(f"Two readers of all the reviews agreed {_percent(among)} of the time.")
        if left_out := len(self.counts) - len(self.compared):
            found.append(
                f"Not yet decided in every condition, and so left out: {left_out} of "
                f"{len(self.counts)} products."
            )
        return [
            _verdict(name, gain) + self._caveat(name, gain) for name, gain in self.contrasts.items()
        ] + found

    def _caveat(self, name: str, gain: Estimate) -> str:
        """Agreement also rises when a condition merely makes its readers more decisive."""
        further = (self.conditions[name].gap or 0) > (self.conditions[RANDOM].gap or 0)
        if (gain.low or 0) > 0 and further:
            return " Its shares of yes lay further from the control's, though: see the gap."
        return ""

    def summary_table(self) -> pd.DataFrame:
        rows = [
            (
                name,
                f"{match.participants:,}",
                f"{match.decisions:,}",
                _percent(match.agreement.estimate) + _range(match.agreement, ".1f"),
                _points(match.gap),
                _points(match.gap_by_chance),
            )
            for name, match in self.conditions.items()
        ]
        headings = ["Condition", "People", "Decisions", "Agreement (95%)", "Gap", "By chance"]
        return pd.DataFrame(rows, columns=headings)

    def product_table(self) -> pd.DataFrame:
        cells = self.yeses.astype(str) + " of " + self.counts.astype(str)
        return cells.add_prefix("Yes in ").rename_axis(index="Product", columns=None).reset_index()

    def to_dict(self) -> dict[str, Any]:
        yeses = self.yeses.to_dict("index")
        return {
            "control": CONTROL,
            "products_compared": len(self.compared),
            "conditions": {name: asdict(match) for name, match in self.conditions.items()},
            "contrasts": {name: asdict(gain) for name, gain in self.contrasts.items()},
            "products": {
                product: {
                    name: {"decisions": count, "yes": yeses[product][name]}
                    for name, count in counts.items()
                }
                for product, counts in self.counts.to_dict("index").items()
            },
        }


def measure_agreement(frame: pd.DataFrame) -> Agreement:
    """From one row per decision: `participant`, `item` (the product), `condition`, `decision`."""
    # Without a product or a condition, a decision cannot be compared with any other.
    frame = frame.reindex(columns=["participant", "item", "condition", "decision"]).dropna()
    frame = frame.astype({"item": str, "condition": str, "decision": int})
    cells = frame.groupby(["item", "condition"])["decision"]
    yeses, counts = cells.sum().unstack(fill_value=0), cells.size().unstack(fill_value=0)
    names = sorted(counts.columns, key=lambda name: (name == CONTROL, name))
    arms = {name: frame[frame["condition"] == name] for name in names}
    matches = {
        name: ConditionMatch(rows["participant"].nunique(), len(rows))
        for name, rows in arms.items()
    }
    contrasts = {}
    compared = counts.index[(counts > 0).all(axis="columns") & (CONTROL in names)]
    if len(compared):
        tallies = {name: _count(rows, compared) for name, rows in arms.items()}
        control = tallies.pop(CONTROL)
        among = Estimate(estimate=tally.self_agreement(control))
        matches[CONTROL] = replace(matches[CONTROL], agreement=among)
        for name, counted in tallies.items():
            matches[name] = replace(
                matches[name],
                agreement=tally.agreement(counted, control),
                gap=tally.gap(counted, control),
                gap_by_chance=tally.gap_by_chance(counted, control),
            )
            if name != RANDOM and RANDOM in tallies:
                contrasts[name] = tally.agreement_gain(counted, tallies[RANDOM], control)
    return Agreement(matches, contrasts, yeses[names], counts[names], list(compared))


def _count(rows: pd.DataFrame, products: pd.Index) -> Tally:
    rows = rows[rows["item"].isin(products)]
    return Tally(
        products.get_indexer(pd.Index(rows["item"])),
        codes_of(rows["participant"]),
        rows["decision"].to_numpy(dtype=float),
    )


def _verdict(name: str, gain: Estimate) -> str:
    if gain.estimate is None or gain.low is None:
        return (
            f'Too little data to compare "{name}" with "{RANDOM}": that takes at least '
            f"{FEWEST_PARTICIPANTS} participants in each condition, who do not all decide alike."
        )
    size = f"{100 * gain.estimate:+.1f} points of agreement{_range(gain, '+.1f', '95%: ')}"
    if not gain.excludes_zero:
        return (
            f'"{name}" and "{RANDOM}" do not clearly differ in agreeing with the control: {size}.'
        )
    how = "more" if gain.estimate > 0 else "less"
    return f'"{name}" agreed with the control {how} often than "{RANDOM}" did: {size}.'


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _points(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f} points"


def _range(value: Estimate, style: str, label: str = "") -> str:
    if value.low is None or value.high is None:
        return ""
    return f" ({label}{100 * value.low:{style}} to {100 * value.high:{style}})"
