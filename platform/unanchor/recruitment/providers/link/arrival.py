"""Arrivals by the open link, or by a link made for one person."""

import hmac
from collections.abc import Mapping
from urllib.parse import quote, urlencode

from unanchor.flow.arrival import Arrival, Refusal
from unanchor.recruitment.providers.arrival_check import HandBack
from unanchor.store.participants import Participant
from unanchor.store.study_store import Study
from unanchor.study.keep_out import hash_id

MAX_ID_LENGTH = 200


def clean_id(text: str) -> str:
    if not (text := text.strip()):
        raise Refusal("missing_id", 400)
    if len(text) > MAX_ID_LENGTH or not text.isprintable():
        raise Refusal("bad_link", 400)
    return text


def _signature(study: Study, worker_id: str) -> str:
    return hash_id(f"invite {study.id_key} {study.signing_key}", worker_id)[:20]


def single_use_query(study: Study, worker_id: str) -> str:
    """Signed rather than stored, so the study holds no list of people who never came."""
    return urlencode({"participant": worker_id, "invite": _signature(study, worker_id)})


def arrive(study: Study, query: Mapping[str, str]) -> Arrival:
    if "invite" not in query:
        return Arrival("link", "live", clean_id(query.get(study.recruitment.id_parameter, "")))
    worker_id = clean_id(query.get("participant", ""))
    signature = _signature(study, worker_id)
    if not hmac.compare_digest(query["invite"].encode(), signature.encode()):
        raise Refusal("bad_link", 403)
    return Arrival("link", "live", worker_id, submission_id=signature)


def hand_back(study: Study, participant: Participant) -> HandBack:
    if participant.stage != "finished":
        return HandBack(None)
    if participant.mode == "trial":
        return HandBack(participant.completion_code)
    code = study.recruitment.completion_code or participant.completion_code
    if url := study.recruitment.completion_url:
        url = url.replace("{code}", code)
        url = url.replace("{participant}", quote(participant.worker_id or "", safe=""))
    return HandBack(code, url)
