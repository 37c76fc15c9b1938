"""The payment plan, and its confirmation."""

import io
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from flask import Blueprint, Response, abort, request, send_file
from pydantic import BaseModel, ValidationError
from werkzeug.utils import secure_filename

from unanchor.errors import UnanchorError
from unanchor.recruitment.pay_request import Decision, PayRequest, WhichBonus
from unanchor.recruitment.paying import pay, plan_payment
from unanchor.recruitment.payment_lines import LINE_HEADINGS
from unanchor.web.admin.context import current_dashboard, given
from unanchor.web.admin.recruitment import campaign_of

blueprint = Blueprint("payment", __name__)


CHOICES: dict[Decision, str] = {
    "approve": "Approve",
    "ask_return": "Ask to return it",
    "reject": "Reject",
    "mark_paid": "Record as paid",
    "mark_unpaid": "It never arrived",
    "waive": "Will not be paid",
    "count": "Count it",
    "gift": "It was a gift",
    "release": "Pay now anyway",
    "compensate": "Offer a HIT",
}


class Asked(BaseModel):
    """The options of `unanchor pay`, which the plan's page carries on to its confirmation."""

    bonus: Decimal | None = None
    instead: bool = False
    bonuses: dict[str, Decimal] = {}
    label: str | None = None
    people: list[str] = []
    decision: Decision | None = None
    reason: str = ""
    total: Decimal | None = None
    """With "mark_paid": what they have had in all, if it is not what was due."""

    def request(self) -> PayRequest:
        named: dict[str, Any] = {}
        if self.decision == "reject":
            named["reject"] = dict.fromkeys(self.people, self.reason)
        elif self.decision == "mark_paid" and self.total is not None:
            named["received"] = dict.fromkeys(self.people, self.total)
        elif self.decision:
            named[self.decision] = self.people
        return PayRequest(
            bonus=self.bonus, instead=self.instead, bonuses=self.bonuses, label=self.label, **named
        )


def _uploaded_bonuses() -> dict[str, Decimal]:
    if not (upload := request.files.get("bonuses")):
        return {}
    from unanchor.recruitment.lists import read_bonuses  # pandas

    name = upload.filename or ""
    with TemporaryDirectory() as scratch:
        upload.save(file := Path(scratch, secure_filename(f"upload-{name[-100:]}")))
        try:
            return read_bonuses(file)
        except UnanchorError as error:
            problems = (problem.replace(str(file), name) for problem in error.problems)
            raise UnanchorError(*problems) from None


def _asked() -> Asked:
    """What an earlier page carried on, with whatever this form adds."""
    try:
        carried = Asked.model_validate_json(given("asked") or "{}").model_dump()
        typed: dict[str, Any] = {name: given(name) for name in Asked.model_fields if given(name)}
        if given("choice"):  # the button on a person's line
            typed["decision"], _, person = given("choice").partition(" ")
            typed["people"] = [person]
        elif given("person") or "decision" in typed:
            typed["people"] = [given("person")]
        return Asked.model_validate(
            carried | typed | {"bonuses": _uploaded_bonuses() or carried["bonuses"]}
        )
    except ValidationError as error:
        field = next(iter(error.errors()[0]["loc"]), "form")
        is_amount = field in ("bonus", "total")
        abort(400, "Write an amount such as 0.50." if is_amount else f"Check the {field}.")


@blueprint.post("/pay")
def plan_or_pay() -> str:
    dashboard, asked = current_dashboard(), _asked()
    campaign = campaign_of(dashboard)
    if digest := given("digest"):
        # The second half of a double click waits for the first, and reports what it did.
        result = pay(replace(campaign, patience=60), asked.request(), digest)
        tables = {
            "Failed": [(*line.row[:-1], why) for line, why in result.failed],
            "Uncertain": [line.row for line in result.uncertain],
            "Done": [line.row for line in result.done],
        }
        return dashboard.render("paid", result=result, tables=tables, headings=LINE_HEADINGS)
    if asked.decision == "reject" and not asked.reason:
        return dashboard.render("reject", asked=asked)
    try:
        plan = plan_payment(campaign, asked.request())
    except WhichBonus as doubt:
        return dashboard.render("which_bonus", doubt=doubt, asked=asked)
    return dashboard.render(
        "payment_plan", plan=plan, asked=asked, headings=LINE_HEADINGS, choices=CHOICES
    )


@blueprint.post("/payment-list")
def payment_list() -> Response:
    from unanchor.recruitment.lists import write_plan  # pandas

    campaign, asked = campaign_of(current_dashboard()), _asked()
    with TemporaryDirectory() as scratch:
        write_plan(campaign, asked.request(), file := Path(scratch, "payments.csv"))
        return send_file(io.BytesIO(file.read_bytes()), "text/csv", True, file.name)
