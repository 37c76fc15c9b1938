"""The lists that researchers bring and take away: people to invite, bonuses, and sums owed."""

import time
from decimal import Decimal
from pathlib import Path

import pandas as pd

from unanchor.errors import UnanchorError
from unanchor.recruitment.campaign import Campaign, tariff_of
from unanchor.recruitment.pay_request import PayRequest
from unanchor.recruitment.paying import plan_payment
from unanchor.recruitment.payment_plan import PaymentPlan
from unanchor.recruitment.providers.link.arrival import MAX_ID_LENGTH, single_use_query
from unanchor.store.ledger import note_listing
from unanchor.store.study_store import Study
from unanchor.tables.read import Table, read_table
from unanchor.tables.write import write_table, writer_for

ID_COLUMNS = (
    "participant",
    "worker_id",
    "participant_id",
    "prolific_pid",
    "prolific_id",
    "id",
    "email",
)
AMOUNT_COLUMNS = ("bonus", "amount")


def _read_people(path: Path, *expected: str) -> tuple[Table, str]:
    table = read_table(path, expected=[*ID_COLUMNS, *expected])
    column = table.require(*ID_COLUMNS)
    ids = table.frame[column]
    if ids.empty:
        raise UnanchorError(f"{path}: lists nobody.")
    table.refuse(column, ids == "", "is blank.")
    table.refuse(column, ids.str.casefold().duplicated(), "is listed twice.")
    unusable = ids.map(lambda text: len(text) > MAX_ID_LENGTH or not text.isprintable())
    table.refuse(column, unusable, f"is not one line of at most {MAX_ID_LENGTH} characters.")
    return table, column


def read_bonuses(path: Path) -> dict[str, Decimal]:
    table, people = _read_people(path, *AMOUNT_COLUMNS)
    column = table.require(*AMOUNT_COLUMNS)
    numbers = table.numbers(column)
    # A spreadsheet's 0.1 + 0.2 is 0.30, but 0.333 is not an amount of money.
    inexact = (numbers - numbers.round(2)).abs() > 1e-9
    table.refuse(column, inexact | ~numbers.between(0, 1e6), "is not an amount such as 0.50 or 0.")
    amounts = zip(table.frame[people], numbers, strict=True)
    return {who: Decimal(f"{number:.2f}") for who, number in amounts if number}


def count_listed(path: Path) -> int:
    return len(_read_people(path)[0].frame)


def make_links(study: Study, path: Path, public_url: str) -> pd.DataFrame:
    """The list as it is, with a column of links that each admit one person once."""
    table, column = _read_people(path)
    links = [f"{public_url}/join?{single_use_query(study, who)}" for who in table.frame[column]]
    return table.frame.assign(link=links)


def refuse_to_replace(path: Path) -> None:
    writer_for(path)
    if path.exists():
        raise UnanchorError(f"{path}: already exists. Choose another --out.")


def write_plan(campaign: Campaign, request: PayRequest, path: Path) -> PaymentPlan:
    refuse_to_replace(path)
    begun = time.time()
    plan = plan_payment(campaign, request)
    lines, currency = plan.lines + plan.waiting, tariff_of(plan.launch).currency
    columns = ["participant", "pseudonym", "action", "purpose", "amount", "currency", "why"]
    rows = [(*line.row[:4], f"{line.amount:.2f}", currency, line.why) for line in lines]
    write_table(pd.DataFrame(rows, columns=columns), path)
    if by_hand := sum(line.account.came_by_link for line in lines):
        with campaign.store.write() as connection:
            note_listing(connection, campaign.actor, begun, f"{by_hand:,} to pay by hand")
    return plan
