"""The payment plan, and its confirmation."""

from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from flask import Blueprint, abort, request
from pydantic import BaseModel, ValidationError
from werkzeug.utils import secure_filename

from unanchor.errors import UnanchorError
from unanchor.recruitment.pay_request import PayRequest
from unanchor.recruitment.paying import pay, plan_payment
from unanchor.recruitment.payment_plan import LINE_HEADINGS
from unanchor.web.admin.context import current_dashboard, given
from unanchor.web.admin.recruitment import campaign_of

blueprint = Blueprint("payment", __name__)


class Asked(BaseModel):
    """The options of `unanchor pay`, which the plan's page carries on to its confirmation."""

    bonus: Decimal | None = None
    bonuses: dict[str, Decimal] = {}
    label: str | None = None
    compensate: bool = False
    people: list[str] = []
    decision: (
        Literal["approve", "ask_return", "reject", "mark_paid", "mark_unpaid", "waive"] | None
    ) = None
    reason: str = ""

    def request(self) -> PayRequest:
        named: dict[str, Any] = {}
        if self.decision:
            is_rejection = self.decision == "reject"
            named[self.decision] = (
                dict.fromkeys(self.people, self.reason) if is_rejection else self.people
            )
        return PayRequest(
            bonus=self.bonus,
            bonuses=self.bonuses,
            label=self.label,
            compensate=self.compensate,
            **named,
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
    try:
        if carried := given("asked"):
            return Asked.model_validate_json(carried)
        typed = {name: given(name) for name in Asked.model_fields if given(name)}
        return Asked.model_validate(
            typed | {"bonuses": _uploaded_bonuses(), "people": [given("person")]}
        )
    except ValidationError as error:
        field = next(iter(error.errors()[0]["loc"]), "form")
        is_amount = field == "bonus"
        abort(400, "A bonus is an amount such as 0.50." if is_amount else f"Check the {field}.")


@blueprint.post("/pay")
def plan_or_pay() -> str:
    dashboard, asked = current_dashboard(), _asked()
    if digest := given("digest"):
        result = pay(campaign_of(dashboard), asked.request(), digest)
        tables = {
            "Failed": [(*line.row[:-1], why) for line, why in result.failed],
            "Uncertain": [line.row for line in result.uncertain],
            "Done": [line.row for line in result.done],
        }
        return dashboard.render("paid", result=result, tables=tables, headings=LINE_HEADINGS)
    plan = plan_payment(campaign_of(dashboard), asked.request())
    return dashboard.render("payment_plan", plan=plan, asked=asked, headings=LINE_HEADINGS)
