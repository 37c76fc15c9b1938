"""Simulated raters taking part through a running study's real pages."""

import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from urllib.parse import urlencode, urljoin

import httpx
import numpy as np

from unanchor.errors import UnanchorError
from unanchor.progress import Progress, quietly
from unanchor.simulation.answering import AnswerSet, start_answering
from unanchor.simulation.crowds import Crowd
from unanchor.simulation.page import Page
from unanchor.simulation.simulate import perceived_items
from unanchor.study.settings import Design
from unanchor.study.snapshot import Snapshot
from unanchor.study.wording import WORDING

AT_ONCE = 8


def _without_spaces(parts: list[str]) -> str:
    return "".join("".join(parts).split())


def _by_sight(snapshot: Snapshot) -> dict[str, int]:
    """A page never names its item, so a rater has to know it by what any condition shows."""
    settings, rows = snapshot.settings, {}
    shows = [settings.condition_named(name).show for name in settings.conditions]
    for show, (row, item) in product(shows, enumerate(snapshot.items)):
        parts = [snapshot.image_keys[item.image]] if item.image else []
        for name, text in item.shown(show).items():
            is_named = settings.items.layout == "table" or (text and name in item.extra)
            parts.append(name + text if is_named else text)
        rows[_without_spaces(parts)] = row
    return rows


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
    rows, answers = _by_sight(snapshot), AnswerSet(settings.response)
    link = f"{base_url.rstrip('/')}/join?{query}&participant=simulated-{secrets.token_hex(4)}-"

    def visit(number: int) -> int:
        rng = np.random.default_rng((seed, number))
        address, own_crowd, decisions = f"{link}{number + 1}", crowd, 0
        if crowd.factors:  # no page tells a rater their condition, so they have to choose it
            condition = settings.conditions[number % len(settings.conditions)]
            address += f"&{urlencode({'condition': condition})}"
            own_crowd = crowd.under(condition)
        rater = start_answering(own_crowd.recruit(1, rng), items, answers)
        reply, steps = client.get(address), set()
        while not (page := Page(reply.text)).is_last:
            if not reply.is_success or not page.target or page.reason or page.step in steps:
                break
            steps.add(page.step)
            time.sleep(page.wait_seconds)
            if "answer" in page.controls:
                image = (page.image or "").rpartition("/")[2]
                if (row := rows.get(_without_spaces([image, *page.item]))) is None:
                    raise UnanchorError(f"{base_url} shows an item that is not in this study.")
                answer = rater.answer(np.array([row]), rng.random(1)).answer[0]
                fields, decisions = {"answer": answers.sent[answer]}, decisions + 1
                if settings.response.confidence:
                    fields["confidence"] = str(
                        rng.integers(settings.response.confidence_points) + 1
                    )
            elif "consent" in page.controls:
                if not page.is_trial:
                    break  # Never consent as a real participant, which would freeze the study.
                fields = {"consent": "yes"}
            else:
                fields = {"next": "yes"} | _form_answers(page, settings)
            reply = client.post(urljoin(str(reply.url), page.target), data=page.hidden | fields)
        else:
            return decisions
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
