"""Plain links. No service is involved, so the study's own state and target are all there is."""

from unanchor.recruitment.pricing import DEFAULT_CURRENCY, Tariff
from unanchor.recruitment.providers.recruiter import Quote, ServiceRecords
from unanchor.store.launches import Launch
from unanchor.store.schema import State
from unanchor.store.study_store import Store


class LinkRecruiter:
    payer = None

    def __init__(self, store: Store, launch: Launch) -> None:
        self._launch = launch

    def quote(self, places: int) -> Quote:
        terms, notes = self._launch.terms, []
        if terms.reward and not terms.links:
            notes.append(
                "Anyone who has an open link can make up ids and fill a paid study. "
                "[recruitment] links gives each person a link of their own."
            )
        return Quote(Tariff(terms.currency or DEFAULT_CURRENCY), notes=notes)

    def prepare(self) -> str:
        return ""

    def post(self) -> None:
        """The researcher hands the links out."""

    def set_state(self, state: State) -> None:
        """Enrolment reads the state from the study."""

    def read_records(self) -> ServiceRecords:
        return ServiceRecords()
