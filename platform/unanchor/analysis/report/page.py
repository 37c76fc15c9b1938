"""One self-contained HTML page: no scripts, and no request to anyone."""

import re
from base64 import b64encode
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from unanchor.analysis.adjustment import Method, adjusted_answers, fitted_rate, log_posterior
from unanchor.analysis.models.adaptation import curve_of_yeses
from unanchor.analysis.models.posterior import on_log_odds_scale
from unanchor.analysis.models.summary import Summary, rater_means, summarise
from unanchor.analysis.report import figures
from unanchor.analysis.report.agreement_figure import agreement_figure
from unanchor.analysis.report.methods import methods_paragraph
from unanchor.analysis.report.tables import result_tables
from unanchor.analysis.results import Analysis
from unanchor.analysis.wording import TextTable, number
from unanchor.plotting import to_svg

MOST_RATERS_LISTED = 200
ADJUSTMENTS: dict[Method, str] = {
    "paper": "Adapted: equation 2",
    "veto": "Adapted: veto",
    "posterior": "Adapted: posterior",
}


class Picture(NamedTuple):
    figure: Figure
    alt: str
    caption: str

    @property
    def address(self) -> str:
        return "data:image/svg+xml;base64," + b64encode(to_svg(self.figure).encode()).decode()


@dataclass
class Section:
    title: str
    pictures: dict[str, Picture] = field(default_factory=dict)
    tables: list[TextTable | None] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    folded: TextTable | None = None


@dataclass(frozen=True)
class Report:
    analysis: Analysis

    def html(self) -> str:
        pages = Environment(
            loader=PackageLoader("unanchor.templates", "report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        return pages.get_template("report.html").render(
            title=self.analysis.log.title,
            analysis=self.analysis,
            sections=self.sections,
            methods=methods_paragraph(self.analysis),
        )

    @property
    def figures(self) -> dict[str, Figure]:
        """By a name fit for a file."""
        return {
            name: shown.figure for part in self.sections for name, shown in part.pictures.items()
        }

    @cached_property
    def sections(self) -> list[Section]:
        analysis, tables = self.analysis, result_tables(self.analysis)
        if analysis.agreement:
            alt = "Each product's share of yes in each condition against the control's."
            picture = self._picture(agreement_figure(analysis.agreement), alt, alt)
            results = [tables.get("agreement"), tables.get("products")]
            sections = [Section("Agreement", {"agreement": picture}, results)]
        else:
            sections = [
                *([self._as_in_the_paper(tables)] if analysis.kind == "decision" else []),
                self._effects(tables),
                self._comparisons(tables),
            ]
        sections += [self._raters()] if analysis.kind == "decision" else []
        sections.append(self._exclusions(tables))
        if rest := analysis.without_excluded:
            again = Section("Without the excluded participants", sentences=rest.findings)
            sections.append(replace(again, tables=list(result_tables(rest).values())))
        return [s for s in sections if s.pictures or s.sentences or any(s.tables)]

    def _picture(self, figure: Figure, alt: str, caption: str) -> Picture:
        # A figure saved on its own must still say that its data is not real.
        if self.analysis.log.label:
            figure.suptitle(self.analysis.log.label, x=0.01, ha="left", fontsize=9, style="italic")
        return Picture(figure, alt, caption)

    def _as_in_the_paper(self, tables: dict[str, TextTable]) -> Section:
        methods = self.analysis.conditions | self._adapted()
        pictures = self._figure_2()
        if any(row.accuracy is not None or row.paper_bias is not None for row in methods.values()):
            caption = "The paper's figure 5 for this data."
            if len(methods) > len(self.analysis.conditions):
                caption += (
                    f' The adapted rows and the scorer concern the decisions in "{self._baseline}".'
                    " Their gain comes from the scorer and other raters, not from order."
                )
            alt = "Accuracy and the paper's bias figure by method. The next table has the values."
            pictures["figure-5"] = self._picture(figures.methods_figure(methods), alt, caption)
        table_1 = TextTable(
            "The paper's table 1 for this data, with the values of figure 5",
            ("Method", "Negatives", "Positives", "Accuracy", "Bias", "Shuffled"),
            [
                (
                    name,
                    *map(number, (row.accuracy_negative, row.accuracy_positive, row.accuracy)),
                    *map(number, (row.paper_bias, row.paper_bias_shuffled)),
                )
                for name, row in methods.items()
            ],
            tables["bias"].note,
        )
        shown = [table_1, tables.get("accuracy"), tables.get("classes")]
        return Section("The paper's measures", pictures, shown)

    @property
    def _baseline(self) -> str:
        return next(iter(self.analysis.conditions))

    def _adapted(self) -> dict[str, Summary]:
        decisions = self.analysis.model.decisions
        if np.isnan(decisions.score).any() and "score" not in self.analysis.model.strength_from:
            return {}
        belief = log_posterior(self.analysis.log, decisions)
        answers = {
            name: adjusted_answers(decisions, belief, method, seed=0)
            for method, name in ADJUSTMENTS.items()
        }
        answers["Scorer alone"] = (belief.scorer > 0).astype(float)
        rows = (decisions.frame["condition"] == self._baseline).to_numpy()
        baseline = decisions.where(rows)
        return {name: summarise(baseline, values[rows]) for name, values in answers.items()}

    def _figure_2(self) -> dict[str, Picture]:
        decisions, rate = self.analysis.model.decisions, None
        if not np.isnan(decisions.score).all():
            measure, values = "Mean score of items given a yes", on_log_odds_scale(decisions.score)
            caption, rate = "The paper's figure 2 for this data.", fitted_rate(decisions)
        else:
            measure, values = "Share of yeses that were right", decisions.truth
            caption = "The paper's figure 2, with the truth in place of a score."
        curve = curve_of_yeses(decisions, values)
        if len(curve.streaks) < 2:
            return {}
        alt = (
            f"{measure}, by the noes before: {curve.means[0]:.2f} after {curve.streaks[0]}, and "
            f"{curve.means[-1]:.2f} after {curve.streaks[-1]}."
        )
        caption += (
            " Larger dots hold more decisions. The dots mix different raters and lists, so a slope "
            "here is not by itself an order effect."
        )
        figure = figures.streak_figure(curve, measure, rate)
        return {"figure-2": self._picture(figure, alt, caption)}

    def _effects(self, tables: dict[str, TextTable]) -> Section:
        section = Section("Order effects", tables=[tables.get("effects")])
        if any(effect.estimate is not None for effect in self.analysis.effects.values()):
            section.pictures["effects"] = self._picture(
                figures.effects_figure(self.analysis),
                "The three order effects with their intervals. The next table has the values.",
                "Three noes against a yes; a yes against a no; and a strong item against a weak "
                "one (one standard deviation either side of the mean).",
            )
        return section

    def _comparisons(self, tables: dict[str, TextTable]) -> Section:
        analysis = self.analysis
        section = Section(
            "Did the ordering help?" if analysis.contrasts else "How many decisions were affected?",
            tables=[tables.get("contrasts"), tables.get("induced")],
        )
        panels = {"Accuracy": analysis.contrasts, "Order-induced error": analysis.induced.contrasts}
        panels = {k: v for k, v in panels.items() if any(c.low is not None for c in v.values())}
        if panels:
            section.pictures["contrasts"] = self._picture(
                figures.contrasts_figure(panels),
                "Each condition's difference from the reference. The next tables have the values.",
                f'Each condition minus "{analysis.reference}". An ordering that reduces anchoring '
                "lowers the order-induced error; one can raise accuracy without doing so.",
            )
        return section

    def _raters(self) -> Section:
        decisions = self.analysis.model.decisions
        yes_rates = rater_means(decisions, decisions.decision)
        accuracies = rater_means(decisions, decisions.correct)
        low, middle, high = np.quantile(yes_rates, [0.1, 0.5, 0.9])
        spread = (
            f"The median rater said yes {middle:.0%} of the time; the middle four fifths of raters "
            f"range from {low:.0%} to {high:.0%}."
        )
        counts, first_rows = np.bincount(decisions.rater), np.unique(decisions.rater, True)[1]
        listed = np.lexsort((-np.abs(yes_rates - middle), accuracies))[:MOST_RATERS_LISTED]
        people = decisions.frame.iloc[first_rows[listed]]
        names = (
            people["participant"] if self._may_name else [f"First in row {n}" for n in people.index]
        )
        order = "most unusual" if np.isnan(accuracies).all() else "least accurate"
        table = TextTable(
            f"{len(listed):,} of {len(counts):,} raters, the {order} first",
            ("Rater", "Condition", "Decisions", "Yes", "Accuracy"),
            [
                (
                    name,
                    condition,
                    f"{counts[at]:,}",
                    f"{yes_rates[at]:.0%}",
                    number(None if np.isnan(accuracies[at]) else accuracies[at], ".0%"),
                )
                for at, name, condition in zip(listed, names, people["condition"], strict=True)
            ],
        )
        picture = self._picture(figures.raters_figure(yes_rates, accuracies), spread, spread)
        return Section("Raters", {"raters": picture}, folded=table)

    @property
    def _may_name(self) -> bool:
        """A report gets passed on, and another tool's column may hold names or worker ids."""
        return self.analysis.log.names["participant"].casefold() == "participant"

    def _exclusions(self, tables: dict[str, TextTable]) -> Section:
        log = self.analysis.log
        notes = [note.replace(str(log.path), log.path.name) for note in log.notes]
        if not self._may_name:
            notes = [re.sub(r', participant ".*?"(?=[;.])', "", note) for note in notes]
        if not log.has_exclusions:
            notes.insert(0, "No participant's decisions were excluded.")
        section = Section("Exclusions", tables=[tables.get("attendance")], sentences=notes)
        if log.participants is not None and log.has_exclusions:
            reasons = log.participants.loc[log.participants["excluded"] == 1, "exclusion_reason"]
            rows = [(str(why), f"{count:,}") for why, count in reasons.value_counts().items()]
            section.tables.append(TextTable("Reasons for exclusion", ("Reason", "People"), [*rows]))
        return section


def render_report(analysis: Analysis) -> str:
    return Report(analysis).html()
