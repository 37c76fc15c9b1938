import pytest
from sqlalchemy import select, update

from tests.visitor import Visitor
from unanchor.oversight.quality import Quality, assess
from unanchor.store.schema import participants, presentations

CHECK = {
    "name": "check",
    "kind": "attention",
    "text": "Pick B",
    "options": ["A", "B"],
    "answer": "B",
}
COMMENT = {"name": "comment", "kind": "text", "text": "Anything else?", "required": False}


def take_part(client, name, *, seconds=8, answers=("yes", "no"), replies=None, **signals):
    """Go through the real pages, then set the server's clock back so each item took `seconds`."""
    visitor = Visitor(client, name).begin()
    while "answer" in visitor.page.buttons:
        visitor.answer(answers[len(visitor.seen) % len(answers)], **signals)
    if replies:
        visitor.post(**replies)
    with client.store.write() as connection:
        who = connection.scalar(select(participants.c.id).where(participants.c.worker_id == name))
        connection.execute(
            update(presentations)
            .where(presentations.c.participant_id == who)
            .values(shown_at=presentations.c.answered_at - seconds)
        )
    return who


def quality(client, **options):
    with client.store.read() as connection:
        return assess(client.store, connection, **options)


def evidence(client, who):
    return dict(quality(client)[who].flags)


def test_each_flag_is_raised_alone_and_with_its_evidence(make_study, site, backend):
    client = site(make_study(items_per_participant=40, questionnaire=[CHECK, COMMENT]))
    passes = {"q_check": "2"}
    careful = take_part(client, "careful", replies=passes, driven=0, away_ms=500, copied=0)
    people = [
        take_part(client, "fast", seconds=0.1, replies=passes),
        take_part(client, "same", answers=["no"], replies=passes),
        take_part(client, "check", replies={"q_check": "1"}),
        take_part(client, "away", away_ms=3000, replies=passes),
        take_part(client, "driven", driven=1, replies=passes),
        take_part(
            client, "copy", copied=1, replies=passes | {"q_comment": "Hi", "pasted": "q_comment"}
        ),
    ]
    assert [evidence(client, who) for who in people] == [
        {
            "too_fast": "40 of 40 items took less time than reading them needs. "
            "The median was 0.1 s."
        },
        {"same_answer": "Answered “No” all 40 times. Another answer was right for 16."},
        {"failed_check": "Chose “A” in check, where “B” was asked for."},
        {"away": "The page was hidden for 120 s, during 40 of the items."},
        {"driven": "The browser said that a program was controlling it."},
        {"copied": "Copied from 40 of the items. Pasted into the answer to comment."},
    ]
    everyone = quality(client)
    assert careful not in everyone and everyone[careful] == Quality()
    assert not any(found.excluded for found in everyone.values())
    assert quality(client, ids=people[:1]) == {people[0]: everyone[people[0]]}
    assert quality(client, mode="trial") == {}


def test_no_script_and_a_reload_before_each_answer_raise_no_flag(make_study, site):
    client = site(make_study(items_per_participant=12))
    take_part(client, "no script")
    take_part(client, "reloads", response_ms=40)
    assert quality(client) == {}


@pytest.mark.parametrize(
    ("rules", "seconds", "flagged"),
    [
        ({}, 0.5, False),  # these items are a few words long
        ({"characters_per_second": 10}, 0.5, True),
        ({"characters_per_second": 1}, 2.1, False),
        ({"characters_per_second": 1, "fast_seconds": 5}, 2.1, True),
    ],
)
def test_the_time_allowed_follows_the_length_of_the_item(make_study, site, rules, seconds, flagged):
    client = site(make_study(quality=rules))
    who = take_part(client, "a", seconds=seconds)
    assert ("too_fast" in evidence(client, who)) == flagged


def test_one_answer_throughout_is_no_flag_when_it_is_the_right_one(make_study, site):
    client = site(make_study(items_per_participant=12, items={"positive_share": 0}))
    right = take_part(client, "right", answers=["no"])
    wrong = take_part(client, "wrong", answers=["yes"])
    assert (evidence(client, right), list(evidence(client, wrong))) == ({}, ["same_answer"])


def test_only_declared_flags_exclude_and_the_excluded_keep_their_code(make_study, site):
    client = site(make_study(quality={"exclude": ["Too_Fast"]}))
    fast, driven = take_part(client, "fast", seconds=0.1), take_part(client, "driven", driven=1)
    found = quality(client)
    assert (found[fast].exclusion_reason, found[driven].excluded) == ("rule: too_fast", False)
    assert Visitor(client, "fast").page.code


@pytest.mark.parametrize(
    ("rule", "message"), [("to_fast", 'Did you mean "too_fast"?'), ("copied", "read-aloud")]
)
def test_check_refuses_an_unknown_or_unfair_rule(make_study, run, rule, message):
    assert message in run("check", make_study(quality={"exclude": [rule]}), code=1).stderr
