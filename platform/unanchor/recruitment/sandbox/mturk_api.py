"""The MTurk requester operations, in the JSON that boto3 speaks."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any
from xml.etree import ElementTree

from pydantic import ValidationError

from unanchor.recruitment.sandbox import mturk_requests as requests
from unanchor.recruitment.sandbox.common import DAY, ApiError, is_task_address
from unanchor.recruitment.sandbox.mturk_market import (
    LOCALE,
    SCHEMAS,
    SYSTEM_SCORES,
    Assignment,
    Hit,
    MTurkMarket,
    Qualification,
    commission,
    new_id,
)

Json = dict[str, Any]
EXTERNAL = f"{{{SCHEMAS}/2006-07-14/ExternalQuestion.xsd}}"
HTML = f"{{{SCHEMAS}/2011-11-11/HTMLQuestion.xsd}}"
INVALID = "AWS.MechanicalTurk.InvalidParameterValue"


class MTurkApi:
    def __init__(self, market: MTurkMarket) -> None:
        self.market = market
        self.operations: dict[str, tuple[type[requests.Request], Callable[[Any], Json]]] = {
            "GetAccountBalance": (requests.Request, self.balance),
            "CreateHIT": (requests.CreateHIT, self.create_hit),
            "GetHIT": (requests.OneHIT, self.get_hit),
            "ListHITs": (requests.Page, self.list_hits),
            "UpdateExpirationForHIT": (requests.UpdateExpirationForHIT, self.set_expiry),
            "CreateAdditionalAssignmentsForHIT": (
                requests.CreateAdditionalAssignmentsForHIT,
                self.add_assignments,
            ),
            "GetAssignment": (requests.OneAssignment, self.get_assignment),
            "ListAssignmentsForHIT": (requests.ListAssignmentsForHIT, self.list_assignments),
            "ApproveAssignment": (requests.ApproveAssignment, self.approve),
            "RejectAssignment": (requests.RejectAssignment, self.reject),
            "SendBonus": (requests.SendBonus, self.send_bonus),
            "ListBonusPayments": (requests.ListBonusPayments, self.list_bonuses),
            "CreateQualificationType": (requests.CreateQualificationType, self.create_type),
            "ListQualificationTypes": (requests.ListQualificationTypes, self.list_types),
            "AssociateQualificationWithWorker": (
                requests.AssociateQualificationWithWorker,
                self.grant,
            ),
            "ListWorkersWithQualificationType": (
                requests.ListWorkersWithQualificationType,
                self.list_holders,
            ),
        }

    def call(self, operation: str, body: bytes) -> Json:
        if operation not in self.operations:
            raise ApiError(f"The sandbox has no operation {operation}.", "UnknownOperation")
        shape, perform = self.operations[operation]
        try:
            return perform(shape.model_validate_json(body))
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            raise ApiError(f"The value of {place} is not valid: {first['msg']}.", INVALID) from None

    def balance(self, _: requests.Request) -> Json:
        return {"AvailableBalance": f"{Decimal(self.market.balance()) / 100:.2f}"}

    def create_hit(self, request: requests.CreateHIT) -> Json:
        if earlier := self._earlier("CreateHIT", request.UniqueRequestToken):
            raise ApiError(
                f'The HIT with ID "{earlier}" already exists.',
                "AWS.MechanicalTurk.HitAlreadyExists",
            )
        for requirement in request.QualificationRequirements:
            if requirement.QualificationTypeId not in (LOCALE, *SYSTEM_SCORES):
                self._qualification(requirement.QualificationTypeId)
        now, reward, places = self.market.clock.now(), cents(request.Reward), request.MaxAssignments
        url = external_url(request.Question)
        fee = commission(reward, 40 if places >= 10 else 20)
        self.market.require_funds(places * (reward + fee))
        hit = Hit(new_id(), request.model_dump(), reward, url, now, now, [])
        hit.expires += request.LifetimeInSeconds
        self.market.hits[hit.id] = hit
        self.market.add_places(hit, places)
        self._remember("CreateHIT", request.UniqueRequestToken, hit.id)
        return {"HIT": self._describe(hit)}

    def get_hit(self, request: requests.OneHIT) -> Json:
        return {"HIT": self._describe(self._hit(request.HITId))}

    def list_hits(self, request: requests.Page) -> Json:
        return page("HITs", [self._describe(hit) for hit in self.market.hits.values()], request)

    def set_expiry(self, request: requests.UpdateExpirationForHIT) -> Json:
        # The caller's clock has not been wound on with ours.
        clock = self.market.clock
        self._hit(request.HITId).expires = max(request.ExpireAt + clock.ahead, clock.now())
        return {}

    def add_assignments(self, request: requests.CreateAdditionalAssignmentsForHIT) -> Json:
        hit, more = self._hit(request.HITId), request.NumberOfAdditionalAssignments
        self._refuse_repeat("Extend", request.UniqueRequestToken)
        if len(hit.assignments) < 10 <= len(hit.assignments) + more:
            raise ApiError(
                "HITs created with fewer than 10 assignments cannot be extended to 10 or more.",
                "AWS.MechanicalTurk.InvalidMaximumAssignmentsIncrease",
            )
        self.market.require_funds(more * (hit.reward + hit.fee))
        self.market.add_places(hit, more)
        self._remember("Extend", request.UniqueRequestToken, new_id())
        return {}

    def get_assignment(self, request: requests.OneAssignment) -> Json:
        hit, assignment = self._assignment(request.AssignmentId)
        return {"Assignment": describe_assignment(hit, assignment), "HIT": self._describe(hit)}

    def list_assignments(self, request: requests.ListAssignmentsForHIT) -> Json:
        hit, wanted = self._hit(request.HITId), request.AssignmentStatuses
        rows = [
            describe_assignment(hit, each)
            for each in hit.assignments
            if each.is_listed and (not wanted or each.status in wanted)
        ]
        return page("Assignments", rows, request)

    def approve(self, request: requests.ApproveAssignment) -> Json:
        allowed = ("Submitted", "Rejected") if request.OverrideRejection else ("Submitted",)
        self.market.approve(*self._assignment(request.AssignmentId, *allowed))
        return {}

    def reject(self, request: requests.RejectAssignment) -> Json:
        _, assignment = self._assignment(request.AssignmentId, "Submitted")
        assignment.status, assignment.feedback = "Rejected", request.RequesterFeedback
        return {}

    def send_bonus(self, request: requests.SendBonus) -> Json:
        hit, assignment = self._assignment(request.AssignmentId)
        if assignment.worker != request.WorkerId:
            raise ApiError("The assignment was not completed by this worker.", INVALID)
        if not (amount := cents(request.BonusAmount)):
            raise ApiError("The value of BonusAmount must be above zero.", INVALID)
        self._refuse_repeat("SendBonus", request.UniqueRequestToken)
        fee = commission(amount, 20)
        self.market.require_funds(amount + fee)
        self.market.pay(request.WorkerId, "bonus", amount, fee)
        record = request.model_dump(exclude={"UniqueRequestToken"})
        self.market.bonuses.append(record | {"GrantTime": self.market.clock.now(), "HITId": hit.id})
        self._remember("SendBonus", request.UniqueRequestToken, new_id())
        return {}

    def list_bonuses(self, request: requests.ListBonusPayments) -> Json:
        if (request.HITId is None) == (request.AssignmentId is None):
            raise ApiError("Give either HITId or AssignmentId.", INVALID)
        rows = [
            bonus
            for bonus in self.market.bonuses
            if bonus["HITId"] == request.HITId or bonus["AssignmentId"] == request.AssignmentId
        ]
        return page("BonusPayments", rows, request)

    def create_type(self, request: requests.CreateQualificationType) -> Json:
        if any(each.name == request.Name for each in self.market.qualifications.values()):
            raise ApiError(
                "You have already created a QualificationType with this name.",
                "AWS.MechanicalTurk.QualificationTypeAlreadyExists",
            )
        made = Qualification(new_id(), request.Name)
        self.market.qualifications[made.id] = made
        return {"QualificationType": describe_type(made)}

    def list_types(self, request: requests.ListQualificationTypes) -> Json:
        # The real search is fuzzy too: any shared word matches.
        words = set(request.Query.lower().split())
        rows = [
            describe_type(each)
            for each in self.market.qualifications.values()
            if not words or words & set(each.name.lower().split())
        ]
        return page("QualificationTypes", rows, request)

    def grant(self, request: requests.AssociateQualificationWithWorker) -> Json:
        scores = self._qualification(request.QualificationTypeId).scores
        scores[request.WorkerId] = request.IntegerValue
        return {}

    def list_holders(self, request: requests.ListWorkersWithQualificationType) -> Json:
        kind = self._qualification(request.QualificationTypeId)
        rows = [
            {"QualificationTypeId": kind.id, "WorkerId": worker, "IntegerValue": score}
            for worker, score in kind.scores.items()
            if request.Status == "Granted"
        ]
        return page("Qualifications", rows, request)

    def _hit(self, hit_id: str) -> Hit:
        if hit_id not in self.market.hits:
            raise ApiError(f"Hit {hit_id} does not exist.", "AWS.MechanicalTurk.HITDoesNotExist")
        return self.market.hits[hit_id]

    def _assignment(self, assignment_id: str, *statuses: str) -> tuple[Hit, Assignment]:
        found = self.market.by_assignment.get(assignment_id)
        if found is None or not found[1].is_listed:
            raise ApiError(
                f"Assignment {assignment_id} does not exist.",
                "AWS.MechanicalTurk.AssignmentDoesNotExist",
            )
        if statuses and found[1].status not in statuses:
            raise ApiError(
                f"This operation can be called with a status of: {','.join(statuses)}",
                "AWS.MechanicalTurk.InvalidAssignmentState",
            )
        return found

    def _qualification(self, type_id: str) -> Qualification:
        if type_id not in self.market.qualifications:
            raise ApiError(
                f"QualificationType {type_id} does not exist.",
                "AWS.MechanicalTurk.QualificationTypeDoesNotExist",
            )
        return self.market.qualifications[type_id]

    def _earlier(self, operation: str, token: str | None) -> str | None:
        """What a token was used for. After 24 hours it is forgotten, and acts again."""
        when, result = self.market.tokens.get((operation, token or ""), (0, None))
        return result if self.market.clock.now() < when + DAY else None

    def _refuse_repeat(self, operation: str, token: str | None) -> None:
        if earlier := self._earlier(operation, token):
            raise ApiError(
                f"The idempotency token has already been used, by request {earlier}.",
                "AWS.MechanicalTurk.DuplicateCall",
            )

    def _remember(self, operation: str, token: str | None, result: str) -> None:
        if token:
            self.market.tokens[operation, token] = self.market.clock.now(), result

    def _describe(self, hit: Hit) -> Json:
        available, pending = self.market.available(hit), hit.count("Accepted")
        status = "Assignable" if available else "Unassignable" if pending else "Reviewable"
        requirements = [
            {key: value for key, value in each.items() if value}
            for each in hit.request["QualificationRequirements"]
        ]
        hidden = ("UniqueRequestToken", "LifetimeInSeconds")
        return {key: value for key, value in hit.request.items() if key not in hidden} | {
            "HITId": hit.id,
            "HITStatus": status,
            "CreationTime": hit.created,
            "Expiration": hit.expires,
            "QualificationRequirements": requirements,
            "MaxAssignments": len(hit.assignments),
            "NumberOfAssignmentsAvailable": available,
            "NumberOfAssignmentsPending": pending,
            "NumberOfAssignmentsCompleted": hit.count("Approved", "Rejected"),
        }


def cents(amount: str) -> int:
    return int(Decimal(amount) * 100)


def external_url(question: str) -> str | None:
    """The address of an ExternalQuestion, or None for an HTMLQuestion."""
    try:
        root = ElementTree.fromstring(question)
    except ElementTree.ParseError as error:
        raise ApiError(f"There was an error parsing the XML question: {error}.", INVALID) from None
    tags = [root.tag, *(child.tag for child in root)]
    if tags == [HTML + name for name in ("HTMLQuestion", "HTMLContent", "FrameHeight")]:
        return None
    if tags != [EXTERNAL + name for name in ("ExternalQuestion", "ExternalURL", "FrameHeight")]:
        raise ApiError("The question is not a valid ExternalQuestion or HTMLQuestion.", INVALID)
    url = root[0].text or ""
    if not is_task_address(url):
        raise ApiError("The ExternalURL must use HTTPS.", INVALID)
    return url


def describe_assignment(hit: Hit, assignment: Assignment) -> Json:
    return {
        "AssignmentId": assignment.id,
        "WorkerId": assignment.worker,
        "HITId": hit.id,
        "AssignmentStatus": assignment.status,
        "AcceptTime": assignment.accepted,
        "SubmitTime": assignment.submitted,
        "Answer": assignment.answer,
        "RequesterFeedback": assignment.feedback,
    }


def describe_type(kind: Qualification) -> Json:
    return {"QualificationTypeId": kind.id, "Name": kind.name, "QualificationTypeStatus": "Active"}


def page(name: str, rows: list[Json], request: requests.Page) -> Json:
    """Every page with rows on it has a token, so the last page is always an empty one."""
    start = int(request.NextToken.removeprefix("page-"))
    shown = rows[start : start + request.MaxResults]
    token = {"NextToken": f"page-{start + len(shown)}"} if shown else {}
    return {name: shown, "NumResults": len(shown)} | token
