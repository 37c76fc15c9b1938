"""The terms of pay that a study has had, since people keep those under which they began."""

import time
from typing import NamedTuple

from sqlalchemy import Connection, insert, select

from unanchor.store.schema import past_terms, study
from unanchor.study.settings.recruitment import RecruitmentSettings

PAY_KEYS = frozenset({"reward", "bonus", "pay_unfinished", "minutes"})


class PastTerms(NamedTuple):
    until: float
    terms: RecruitmentSettings
    """Only its `PAY_KEYS` mean anything."""


def keep_outgoing_terms(connection: Connection, coming: RecruitmentSettings) -> None:
    """Call it in the transaction that replaces the study's [recruitment], before doing so."""
    if (stored := connection.scalar(select(study.c.recruitment))) is None:
        return
    outgoing = RecruitmentSettings.model_validate(stored)
    if any(getattr(outgoing, key) != getattr(coming, key) for key in PAY_KEYS):
        terms = outgoing.model_dump(mode="json", include=set(PAY_KEYS))
        connection.execute(insert(past_terms), {"until": time.time(), "terms": terms})


def read_past_terms(connection: Connection) -> list[PastTerms]:
    """Oldest first."""
    rows = connection.execute(select(past_terms).order_by(past_terms.c.until))
    return [PastTerms(until, RecruitmentSettings.model_validate(terms)) for until, terms in rows]
