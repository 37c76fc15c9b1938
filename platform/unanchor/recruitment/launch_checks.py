"""What must be true before anyone is invited."""

import ipaddress
from urllib.parse import urlsplit

import httpx

from unanchor.recruitment.campaign import provider_of, service_of
from unanchor.recruitment.readiness import account_query
from unanchor.store.launches import Launch
from unanchor.store.study_store import Study
from unanchor.study.folder import is_template
from unanchor.study.snapshot import Snapshot

EXAMPLES = {
    "public_url": '"https://study.example.org"',
    "reward": '"1.50"',
    "minutes": "8",
    "budget": '"300.00"',
}


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def setting_problems(launch: Launch, snapshot: Snapshot) -> list[str]:
    terms, is_link = launch.terms, not service_of(launch)
    problems = [
        f"recruitment.{key}: a launch needs it, such as {key} = {example}."
        for key, example in EXAMPLES.items()
        if getattr(terms, key) is None and (key == "public_url" or not is_link)
    ]
    if terms.reward == 0 and not is_link:
        problems.append(f"recruitment.reward: {provider_of(launch).title} needs at least 0.01.")
    if not launch.sandbox and is_template("consent", snapshot.texts["consent"]):
        problems.append("consent.md: is still the template. Write your own consent text.")
    url = terms.public_url
    may_be_plain = url and is_loopback(url) and (launch.sandbox or is_link)
    if url and urlsplit(url).scheme != "https" and not may_be_plain:
        problems.append(f"recruitment.public_url: {url} is not HTTPS.")
    return problems


def address_problems(launch: Launch, study: Study) -> list[str]:
    """Whether `public_url` reaches this very study, and its server can check arrivals."""
    url = launch.terms.public_url or ""
    key = f"recruitment.public_url: {url}"
    service = None if launch.sandbox else service_of(launch)
    query = account_query(study, launch.recruiter) if service else None
    try:
        # Proxy settings and certificates come from the environment, except in a rehearsal.
        reply = httpx.get(
            f"{url}/healthz", params=query, timeout=20, trust_env=_may_use_proxy(launch)
        )
        health = reply.json()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return [f"{key} does not answer ({error}). Is `unanchor serve` running behind it?"]
    except ValueError:
        return [f"{key} answers, but not as an Unanchor study (HTTP {reply.status_code})."]
    if not isinstance(health, dict) or health.get("study") != study.uid:
        return [f"{key} does not reach this study: another study or database answers there."]
    if health.get("home") != study.home_mark:
        return [f"{key} reaches another copy of this study. Serve and launch from the same one."]
    if not service:
        return []
    cannot = f"{key} cannot check arrivals."
    restart = f"Restart `unanchor serve` with {service.credentials} set"
    if launch.recruiter not in health.get("checks", ()):
        return [f"{cannot} {restart}."]
    # Look up our own account first, so that a service that is down is not blamed on the server.
    if service.find_account and service.find_account(launch.terms) != health.get("account"):
        cause = health.get("problem", "Its credentials are those of another account.")
        return [f"{cannot} {cause} {restart} as it is here."]
    return []


def _may_use_proxy(launch: Launch) -> bool:
    return not launch.sandbox and urlsplit(launch.terms.public_url or "").scheme == "https"
