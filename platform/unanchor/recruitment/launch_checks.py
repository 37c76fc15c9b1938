"""What must be true before anyone is invited."""

import ipaddress
from urllib.parse import urlsplit

import httpx

from unanchor.recruitment.campaign import provider_of, service_of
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
    try:
        # Proxy settings and certificates come from the environment, except in a rehearsal.
        reply = httpx.get(f"{url}/healthz", timeout=10, trust_env=_may_use_proxy(launch))
        health = reply.json()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        return [f"{key} does not answer ({error}). Is `unanchor serve` running behind it?"]
    except ValueError:
        return [f"{key} answers, but not as an Unanchor study (HTTP {reply.status_code})."]
    if not isinstance(health, dict) or health.get("study") != study.uid:
        return [f"{key} does not reach this study: another study or database answers there."]
    service = service_of(launch)
    if not service or launch.sandbox or launch.recruiter in health.get("checks", ()):
        return []
    needed = service.credentials
    return [f"{key} cannot check arrivals. Restart `unanchor serve` with {needed} set."]


def _may_use_proxy(launch: Launch) -> bool:
    return not launch.sandbox and urlsplit(launch.terms.public_url or "").scheme == "https"
