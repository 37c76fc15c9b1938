"""MTurk's requester API, through boto3."""

import os
import threading
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any
from xml.sax.saxutils import escape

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
    persist,
)

LIVE_API = "https://mturk-requester.us-east-1.amazonaws.com"
LIVE_SITE = "https://www.mturk.com"
SCHEMAS = "http://mechanicalturk.amazonaws.com/AWSMechanicalTurkDataSchemas"
PAGE_SIZE = 100
KEY_VARIABLES = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
CLOSED = (
    "Amazon closed Mechanical Turk on 2026-09-30. Recruit through Prolific instead "
    "(--to prolific), or rehearse against `unanchor sandbox` (--sandbox URL)."
)

Json = dict[str, Any]
_SESSION_LOCK = threading.Lock()  # clients may be shared between threads, but a session may not


def has_credentials() -> bool:
    return all(os.environ.get(name, "").strip() for name in KEY_VARIABLES)


def connect(sandbox: str | None, patience: Patience = COMMAND) -> "MTurkService":
    """The live service, or a sandbox, which is never shown the real keys."""
    if sandbox:
        return MTurkService(_client(sandbox, ("sandbox", "sandbox", ""), False, patience), patience)
    if not has_credentials():
        raise UnanchorError(f"MTurk needs {' and '.join(KEY_VARIABLES)} to be set. {CLOSED}")
    keys = tuple(os.environ.get(name, "").strip() for name in (*KEY_VARIABLES, "AWS_SESSION_TOKEN"))
    override = os.environ.get("AWS_ENDPOINT_URL_MTURK") or os.environ.get("AWS_ENDPOINT_URL")
    return MTurkService(_client(override or LIVE_API, keys, True, patience), patience)


@cache
def _client(endpoint: str, keys: tuple[str, ...], use_proxy: bool, patience: Patience) -> Any:
    from botocore.config import Config

    # With keys, region and defaults all given, boto3 has nothing to ask a metadata service.
    # Its own retries are off: it would resend a payment without telling us.
    config = Config(
        defaults_mode="legacy",  # type: ignore[arg-type]
        retries={"total_max_attempts": 1},
        connect_timeout=min(patience.timeout, CONNECT_TIMEOUT),
        read_timeout=patience.timeout,
        proxies=None if use_proxy else {},
    )
    key, secret, token = keys
    with _SESSION_LOCK:
        return _session().client(
            "mturk",
            endpoint_url=endpoint,
            aws_access_key_id=key,
            aws_secret_access_key=secret,
            aws_session_token=token or None,
            config=config,
        )


@cache
def _session() -> Any:
    import boto3

    return boto3.Session(region_name="us-east-1")


def external_question(url: str) -> str:
    return (
        f'<ExternalQuestion xmlns="{SCHEMAS}/2006-07-14/ExternalQuestion.xsd">'
        f"<ExternalURL>{escape(url)}</ExternalURL><FrameHeight>0</FrameHeight></ExternalQuestion>"
    )


def html_question(page: str) -> str:
    return (
        f'<HTMLQuestion xmlns="{SCHEMAS}/2011-11-11/HTMLQuestion.xsd">'
        f"<HTMLContent>{escape(page)}</HTMLContent><FrameHeight>0</FrameHeight></HTMLQuestion>"
    )


class MTurkService:
    def __init__(self, client: Any, patience: Patience) -> None:
        self._client = client
        self._patience = patience

    def balance(self) -> Decimal:
        return Decimal(self._call("get_account_balance")["AvailableBalance"])

    def qualification(self, name: str, description: str) -> str:
        """The id of the qualification type with this name, made if there is none."""
        try:
            made = self._call(
                "create_qualification_type",
                Name=name,
                Description=description,
                QualificationTypeStatus="Active",
            )
            return str(made["QualificationType"]["QualificationTypeId"])
        except Refused:
            search = {"Query": name, "MustBeRequestable": False, "MustBeOwnedByCaller": True}
            for each in self._pages("list_qualification_types", "QualificationTypes", **search):
                if each["Name"] == name:
                    return str(each["QualificationTypeId"])
            raise

    def grant(self, qualification: str, worker: str, *, notify: bool = False) -> None:
        self._call(
            "associate_qualification_with_worker",
            QualificationTypeId=qualification,
            WorkerId=worker,
            IntegerValue=1,
            SendNotification=notify,
        )

    def holders(self, qualification: str) -> set[str]:
        rows = self._pages(
            "list_workers_with_qualification_type",
            "Qualifications",
            QualificationTypeId=qualification,
        )
        return {row["WorkerId"] for row in rows}

    def create_hit(self, token: str, **fields: Any) -> str:
        """The token is also the HIT's annotation, by which `hits` knows it for good."""
        try:
            made = self._call(
                "create_hit", UniqueRequestToken=token, RequesterAnnotation=token, **fields
            )
            return str(made["HIT"]["HITId"])
        except Refused:
            # A repeat is an error whose wording is not documented, so read instead of parsing it.
            if found := self.hits().get(token):
                return str(found["HITId"])
            raise

    def hits(self) -> dict[str, Json]:
        """The account's HITs, by token."""
        hits = self._pages("list_hits", "HITs")
        return {hit.get("RequesterAnnotation", ""): hit for hit in hits}

    def hit(self, hit_id: str) -> Json:
        return dict(self._call("get_hit", HITId=hit_id)["HIT"])

    def set_expiry(self, hit_id: str, when: datetime) -> None:
        self._call("update_expiration_for_hit", HITId=hit_id, ExpireAt=when)

    def assignments(self, hit_id: str) -> list[Json]:
        return list(self._pages("list_assignments_for_hit", "Assignments", HITId=hit_id))

    def approve(self, assignment: str) -> None:
        self._decide("approve_assignment", "Approved", assignment)

    def reject(self, assignment: str, reason: str) -> None:
        self._decide("reject_assignment", "Rejected", assignment, RequesterFeedback=reason)

    def send_bonus(self, token: str, worker: str, assignment: str, amount: str, why: str) -> None:
        """The token makes a repeat harmless, though the repeat is refused: read `bonuses` then."""
        self._call(
            "send_bonus",
            UniqueRequestToken=token,
            WorkerId=worker,
            AssignmentId=assignment,
            BonusAmount=amount,
            Reason=why,
        )

    def bonuses(self, assignment: str) -> list[Json]:
        return list(self._pages("list_bonus_payments", "BonusPayments", AssignmentId=assignment))

    def _decide(self, operation: str, status: str, assignment: str, **fields: str) -> None:
        try:
            self._call(operation, AssignmentId=assignment, **fields)
        except Refused:
            found = self._call("get_assignment", AssignmentId=assignment)["Assignment"]
            if found["AssignmentStatus"] != status:
                raise

    def _pages(self, operation: str, name: str, **parameters: Any) -> Iterator[Json]:
        onward: Json = {}
        while True:
            page = self._call(operation, MaxResults=PAGE_SIZE, **parameters, **onward)
            yield from page.get(name, [])
            if not page.get("NextToken"):
                return
            onward = {"NextToken": page["NextToken"]}

    def _call(self, operation: str, **parameters: Any) -> Json:
        return persist(lambda: self._send(operation, parameters), self._patience)

    def _send(self, operation: str, parameters: Json) -> Json:
        from botocore import exceptions

        try:
            reply: Json = getattr(self._client, operation)(**parameters)
        except exceptions.ClientError as error:
            details = error.response.get("Error", {})
            message = details.get("Message") or str(error)
            if details.get("Code") == "ThrottlingException":
                raise Throttled("MTurk is limiting our requests. Try again in a minute.") from None
            if error.response["ResponseMetadata"]["HTTPStatusCode"] >= 500:
                raise NoAnswer(f"MTurk answered with a server error: {message}") from None
            kind = NotFound if "does not exist" in message else Refused
            raise kind(f"MTurk refused: {message}") from None
        except exceptions.ConnectionError:
            raise Unreachable(f"Cannot reach MTurk at {self._client.meta.endpoint_url}.") from None
        except exceptions.HTTPClientError as error:
            raise NoAnswer(f"MTurk's reply was lost ({type(error).__name__}).") from None
        return reply
