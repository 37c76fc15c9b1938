"""Prolific's researcher API."""

import os
from collections.abc import Iterator
from decimal import Decimal
from email.utils import parsedate_to_datetime
from functools import cache
from itertools import count
from typing import Any

import httpx

from unanchor.errors import UnanchorError
from unanchor.recruitment.providers.calls import (
    COMMAND,
    CONNECT_TIMEOUT,
    NoAnswer,
    NotFound,
    Patience,
    Refused,
    Throttled,
    Unreachable,
    WrongCredentials,
    persist,
)

LIVE_API = "https://api.prolific.com"
LIVE_SITE = "https://app.prolific.com"
TOKEN_VARIABLE = "PROLIFIC_TOKEN"
PAGE_SIZE = 100

_SERVES_AS_WELL = {
    "APPROVE": ("APPROVED",),
    "COMPLETE": ("APPROVED", "AWAITING REVIEW"),
    "REJECT": ("REJECTED",),
}

Json = dict[str, Any]
Query = dict[str, str] | None


def has_credentials() -> bool:
    return bool(os.environ.get(TOKEN_VARIABLE, "").strip())


def connect(sandbox: str | None, patience: Patience = COMMAND) -> "ProlificService":
    """The live service, or a sandbox, which is never shown the real token."""
    if sandbox:
        return ProlificService(_client(sandbox, "sandbox", use_proxy=False), patience)
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    # Checked here, because the error for a malformed header would quote it.
    if not (token and token.isascii() and token.isprintable()):
        raise WrongCredentials(f"Set {TOKEN_VARIABLE} to an API token of your Prolific account.")
    origin = os.environ.get("PROLIFIC_URL", LIVE_API)
    return ProlificService(_client(origin, token, use_proxy=True), patience)


@cache
def _client(origin: str, token: str, *, use_proxy: bool) -> httpx.Client:
    return httpx.Client(
        base_url=f"{origin.rstrip('/')}/api/v1/",
        headers={"Authorization": f"Token {token}"},
        trust_env=use_proxy,
    )


class ProlificService:
    def __init__(self, client: httpx.Client, patience: Patience) -> None:
        self._client = client
        self._patience = patience
        self.now: float | None = None
        """Prolific's clock, at its latest reply."""

    def workspace(self, project: str | None) -> str:
        """The one that a new study would be charged to."""
        if project:
            return str(self._call("GET", f"projects/{project}/")["workspace"])
        workspaces = self._call("GET", "workspaces/")["results"]
        if len(workspaces) != 1:
            raise UnanchorError(
                f"This Prolific account has {len(workspaces)} workspaces. Set "
                "[recruitment] prolific_project to the id of the project that should pay."
            )
        return str(workspaces[0]["id"])

    def balance(self, project: str | None) -> Json:
        return self._call("GET", f"workspaces/{self.workspace(project)}/balance/")

    def fee_rate(self, study_id: str) -> Decimal | None:
        """Fees and tax as a share of this study's rewards, if Prolific says."""
        try:
            cost = self._call("GET", f"studies/{study_id}/cost/", query={"is_projected": "true"})
            rewards, fees, tax = (
                Decimal(str(cost["rewards"][part]["amount"])) for part in ("rewards", "fees", "tax")
            )
        except (NotFound, KeyError):
            return None
        return (fees + tax) / rewards if rewards else None

    def cost(self, reward_cents: int, places: int) -> float:
        body = {"reward": reward_cents, "total_available_places": places}
        return float(self._call("POST", "study-cost-calculator/", body)["total_cost"])

    def choices(self, filter_id: str) -> dict[str, str]:
        """A filter's choice ids by their labels."""
        for each in self._call("GET", "filters/")["results"]:
            if each["filter_id"] == filter_id:
                return {label: choice for choice, label in each["choices"].items()}
        raise NotFound(f"Prolific has no filter {filter_id}.")

    def find_draft(self, internal_name: str) -> Json | None:
        drafts = self._pages("studies/", state="UNPUBLISHED")
        return next((each for each in drafts if each.get("internal_name") == internal_name), None)

    def create_draft(self, draft: Json) -> Json:
        """Make the draft, unless an earlier attempt did. Its `internal_name` must be unique."""

        def find_or_create() -> Json:
            found = self.find_draft(draft["internal_name"])
            return found or dict(self._send("POST", "studies/", draft).json())

        return persist(find_or_create, self._patience)

    def study(self, study_id: str) -> Json:
        return self._call("GET", f"studies/{study_id}/")

    def set_places(self, study_id: str, total: int) -> None:
        self._call("PATCH", f"studies/{study_id}/", {"total_available_places": total})

    def transition(self, study_id: str, action: str, *, when: tuple[str, ...]) -> str:
        """Take the action if the study's status is one of `when`. Returns the status it had."""
        if (status := str(self.study(study_id)["status"])) in when:
            try:
                self._call("POST", f"studies/{study_id}/transition/", {"action": action})
            except Refused:
                # The repeat of an attempt whose reply was lost is refused too.
                if self.study(study_id)["status"] in when:
                    raise
        return status

    def submissions(self, study_id: str, **filters: str) -> list[Json]:
        return list(self._pages("submissions/", study=study_id, ordering="started_at", **filters))

    def submission(self, submission_id: str) -> Json:
        return self._call("GET", f"submissions/{submission_id}/")

    def review(self, submission_id: str, action: str, **fields: str) -> str:
        """Approve, complete or reject, and return the status that Prolific then reports."""
        path = f"submissions/{submission_id}/transition/"
        try:
            return str(self._call("POST", path, {"action": action} | fields)["status"])
        except Refused:
            # An attempt whose reply was lost, or the participant, may have got there first.
            status = str(self.submission(submission_id)["status"])
            if status not in ("PROCESSING", *_SERVES_AS_WELL[action]):
                raise
            return status

    def request_return(self, submission_id: str, reason: str) -> None:
        path = f"submissions/{submission_id}/request-return/"
        self._call("POST", path, {"request_return_reasons": [reason]})

    def set_up_bonus(self, study_id: str, submission_id: str, amount: str) -> Json:
        """Pays nothing. `amount` is in whole currency, while the reply is in cents."""
        body = {"study_id": study_id, "csv_bonuses": f"{submission_id},{amount}"}
        return self._call("POST", "submissions/bonus-payments/", body)

    def pay_bonus(self, batch_id: str) -> None:
        """A repeat would pay again, so `NoAnswer` is left for the caller."""
        path = f"bulk-bonus-payments/{batch_id}/pay/"
        persist(lambda: self._send("POST", path), self._patience, repeatable=False)

    def _pages(self, path: str, **query: str) -> Iterator[Json]:
        # Pages are asked for by number, so that the token never follows a link elsewhere.
        seen: set[str] = set()
        for number in count(1):
            try:
                paging = {"page": str(number), "page_size": str(PAGE_SIZE)}
                page = self._call("GET", path, query=query | paging)
            except NotFound:
                if number == 1:
                    raise
                return
            fresh = [row for row in page["results"] if row["id"] not in seen]
            seen.update(row["id"] for row in fresh)
            yield from fresh
            # The published shapes promise no links, so only a link that says so marks the end.
            is_last = "_links" in page and not (page["_links"].get("next") or {}).get("href")
            if is_last or not fresh:
                return

    def _call(self, method: str, path: str, body: Json | None = None, query: Query = None) -> Json:
        def attempt() -> Json:
            try:
                return dict(self._send(method, path, body, query).json())
            except ValueError:
                raise NoAnswer(f"{self._client.base_url} did not answer as Prolific.") from None

        return persist(attempt, self._patience)

    def _send(
        self, method: str, path: str, body: Json | None = None, query: Query = None
    ) -> httpx.Response:
        wait = self._patience.timeout
        timeout = httpx.Timeout(wait, connect=min(wait, CONNECT_TIMEOUT))
        try:
            reply = self._client.request(method, path, json=body, params=query, timeout=timeout)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise Unreachable(
                f"Cannot reach Prolific at {self._client.base_url}: {error}"
            ) from None
        except httpx.RequestError as error:
            raise NoAnswer(f"Prolific's reply was lost ({type(error).__name__}).") from None
        status = reply.status_code
        if reply.is_success:
            if dates := reply.headers.get_list("Date"):
                self.now = parsedate_to_datetime(dates[-1]).timestamp()
            return reply
        if status == 429:
            pause = reply.headers.get("Retry-After", "")
            raise Throttled(
                "Prolific is limiting our requests. Try again in a minute.",
                seconds=int(pause) if pause.isdecimal() else 0,
            )
        if status >= 500 or status == 408:
            raise NoAnswer(f"Prolific answered with a server error ({status}).")
        if status == 401:
            raise WrongCredentials(f"Prolific does not accept the token in {TOKEN_VARIABLE}.")
        raise (NotFound if status == 404 else Refused)(f"Prolific refused: {_detail(reply)}")


def _detail(reply: httpx.Response) -> str:
    """The reason comes inside `error` or bare, and as text, a list or lists by field."""
    try:
        body = reply.json()
        return _in_words(body.get("error", body)["detail"])
    except (ValueError, KeyError, TypeError, AttributeError):
        return f"HTTP {reply.status_code}"


def _in_words(detail: object) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{field}: {_in_words(about)}" for field, about in detail.items())
    return " ".join(map(_in_words, detail)) if isinstance(detail, list) else str(detail)
