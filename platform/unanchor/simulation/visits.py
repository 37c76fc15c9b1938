"""Simulated raters taking part through a running study's real pages."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urljoin

import httpx
import numpy as np

from unanchor.errors import UnanchorError
from unanchor.progress import Progress, quietly
from unanchor.simulation.crowds import Crowd
from unanchor.simulation.page import Page
from unanchor.simulation.simulate import perceived_items
from unanchor.study.item import Item
from unanchor.study.settings import Design
from unanchor.study.snapshot import Snapshot
from unanchor.study.wording import WORDING

AT_ONCE = 8
PAGES_BESIDES_ITEMS = 10


def _without_spaces(parts: list[str]) -> str:
    return "".join("".join(parts).split())


def _appearance(snapshot: Snapshot, item: Item) -> str:
    """A page never names its item, so a rater has to know it by sight."""
    image = [snapshot.image_keys[item.image]] if item.image else []
    with_names = snapshot.settings.items.layout == "table"
    texts = [name + text if with_names else text for name, text in item.fields.items()]
    return _without_spaces([*image, *texts])


def _form_answers(page: Page, settings: Design) -> dict[str, str]:
    """Right answers to the quiz and to attention checks, and any valid answer to the rest."""
    answers = {}
    is_quiz = page.hidden.get("step", "").startswith("quiz")
    for question in settings.quiz.asked if is_quiz else settings.questionnaire:
        if choices := question.field.kind.choices(WORDING):
            value = next(each.sent for each in choices if question.answer in (None, each.text))
        elif question.kind != "text":
            limits = (question.minimum, question.maximum, 0)
            value = str(next(limit for limit in limits if limit is not None))
        else:
            value = "simulated"
        answers[f"q_{question.name}"] = value
    return {name: value for name, value in answers.items() if name in page.controls}


def take_part(
    base_url: str,
    snapshot: Snapshot,
    query: str,
    crowd: Crowd,
    participants: int,
    seed: int = 0,
    progress: Progress = quietly,
) -> int:
    """Send raters through /join?`query`, a trial link. Returns how many decisions they made."""
    items, settings = perceived_items(snapshot, crowd), snapshot.settings
    rows = {_appearance(snapshot, item): row for row, item in enumerate(snapshot.items)}
    link = f"{base_url.rstrip('/')}/join?{query}&participant=simulated-{secrets.token_hex(4)}-"

    def visit(number: int) -> int:
        rng = np.random.default_rng((seed, number))
        rater, decisions = crowd.recruit(1, rng), 0
        reply = client.get(f"{link}{number + 1}")
        for _ in range(settings.items_per_participant[1] + PAGES_BESIDES_ITEMS):
            page = Page(reply.text)
            if page.is_last:
                return decisions
            if not reply.is_success or not page.target or page.reason:
                break
            if "answer" in page.controls:
                image = (page.image or "").rpartition("/")[2]
                if (row := rows.get(_without_spaces([image, *page.item]))) is None:
                    raise UnanchorError(f"{base_url} shows an item that is not in this study.")
                chance, _ = rater.chances(items.quality[[row]], items.charm[[row]])
                yes = rng.random(1) < chance
                rater.record(items.score[[row]], yes.astype(float))
                fields, decisions = {"answer": "yes" if yes[0] else "no"}, decisions + 1
                time.sleep(settings.min_reading_seconds)
            elif "consent" in page.controls:
                if not page.is_trial:
                    break  # Never consent as a real participant, which would freeze the study.
                fields = {"consent": "yes"}
            else:
                fields = {"next": "yes"} | _form_answers(page, settings)
            reply = client.post(urljoin(str(reply.url), page.target), data=page.hidden | fields)
        raise UnanchorError(
            f"{base_url} did not let a trial participant finish (HTTP {reply.status_code}"
            f"{f', {page.reason}' if page.reason else ''}). Is it serving this study?"
        )

    total = 0
    try:
        with (
            httpx.Client(follow_redirects=True, timeout=30) as client,
            ThreadPoolExecutor(AT_ONCE) as pool,
        ):
            for done, decisions in enumerate(pool.map(visit, range(participants)), 1):
                total += decisions
                progress("Taking part", done / participants)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise UnanchorError(f"{base_url}: {error}. Is `unanchor serve` running there?") from error
    return total
