"""What a server tells a launch about itself, through /healthz."""

import hmac
from collections.abc import Mapping

from unanchor.errors import UnanchorError
from unanchor.recruitment.providers.registry import all_providers
from unanchor.store.study_store import Study
from unanchor.study.keep_out import hash_id


def account_query(study: Study, service: str) -> dict[str, str]:
    """Asks the server to try its credentials. Without the proof, anyone could have it call out."""
    return {"service": service, "proof": hash_id(study.secret, "account")}


def readiness(study: Study, query: Mapping[str, str]) -> dict[str, object]:
    services = {name: each.service for name, each in all_providers().items() if each.service}
    checks = sorted(name for name, each in services.items() if each.has_credentials())
    health: dict[str, object] = {"study": study.uid, "home": study.home_mark, "checks": checks}
    name, proof = query.get("service", ""), query.get("proof", "")
    is_proven = hmac.compare_digest(proof.encode(), account_query(study, name)["proof"].encode())
    if is_proven and name in checks and (find_account := services[name].find_account):
        try:
            health["account"] = find_account(study.recruitment)
        except UnanchorError as error:
            health["problem"] = str(error)
    return health
