"""One self-contained HTML page: no scripts, and no request to anyone."""

from dataclasses import dataclass
from functools import cached_property
from textwrap import fill

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from unanchor.analysis.account import moment
from unanchor.analysis.report import tables
from unanchor.analysis.report.agreement_figure import agreement_figure
from unanchor.analysis.report.charts import answer_chart, effects_chart
from unanchor.analysis.report.methods import methods
from unanchor.analysis.report.opening import answers, main_sample, samples_of, status_of
from unanchor.analysis.report.paper import paper_section
from unanchor.analysis.report.raters import raters_section
from unanchor.analysis.report.sample import exclusion_table, sample_table
from unanchor.analysis.report.section import Picture, Section
from unanchor.analysis.results import Analysis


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
        analysis, study = self.analysis, self.analysis.log.study
        opening, *sections = self.sections
        return pages.get_template("report.html").render(
            title=analysis.log.title,
            date=moment(study.read_at) if study else None,
            marks=self._marks,
            answers=answers(analysis),
            opening=opening,
            departures=analysis.departures,
            cautions=analysis.warnings,
            sections=sections,
        )

    @property
    def figures(self) -> dict[str, Figure]:
        """By a name fit for a file."""
        return {
            name: shown.figure for part in self.sections for name, shown in part.pictures.items()
        }

    @cached_property
    def sections(self) -> list[Section]:
        analysis, main = self.analysis, main_sample(self.analysis)
        opening = Section(
            "The answer", pictures=_named("answer", answer_chart(samples_of(analysis)))
        )
        rest = [
            Section("Findings", sentences=main.findings),
            self._conditions(main),
            self._effects(main),
            raters_section(main),
            self._methods(),
            paper_section(main),
        ]
        sections = [opening, *filter(None, rest)]
        # A figure saved on its own must still say that its data is not real, or not complete.
        for section in sections if self._marks else []:
            for figure, *_ in section.pictures.values():
                marks = fill(" ".join(self._marks), 70)
                figure.set_figheight(figure.get_figheight() + 0.15 * (marks.count("\n") + 1))
                figure.suptitle(marks, x=0.01, ha="left", fontsize=8, style="italic")
        return sections

    @property
    def _marks(self) -> list[str]:
        return [mark for mark in (self.analysis.log.label, status_of(self.analysis)) if mark]

    def _conditions(self, main: Analysis) -> Section:
        shown = [*tables.level_tables(main), *tables.comparison_tables(self.analysis)]
        section = Section("The conditions" if len(main.conditions) > 1 else "The answers")
        section.tables = shown
        if main.agreement:
            alt = "Each product's share of yes in each condition against the control's."
            section.pictures["agreement"] = Picture(agreement_figure(main.agreement), alt, alt)
        return section

    def _effects(self, main: Analysis) -> Section:
        shown = tables.effect_tables(self.analysis)
        return Section(
            "Order effects",
            pictures=_named("effects", effects_chart(main)),
            tables=shown[:1],
            folded={"More tables": shown[1:]} if shown[1:] else {},
        )

    def _methods(self) -> Section:
        log = self.analysis.log
        notes = log.notes_to_share()
        shown = [sample_table(self.analysis), exclusion_table(log)]
        return Section(
            "Methods", methods(self.analysis), notes, tables=[t for t in shown if t.rows]
        )


def _named(name: str, picture: Picture | None) -> dict[str, Picture]:
    return {name: picture} if picture else {}


def render_report(analysis: Analysis) -> str:
    return Report(analysis).html()
