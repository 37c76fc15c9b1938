from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.visitor import Visitor
from unanchor.flow.answers import Answers
from unanchor.flow.progress import load_progress
from unanchor.responses.answer import Answer
from unanchor.store.steps import Signals
from unanchor.tasks.sequence.task import SequenceTask


def test_in_one_group_a_repeat_and_a_failing_ordering_harm_nobody_else(
    site, make_study, backend, monkeypatch
):
    client = site(make_study())
    store, answers = client.store, Answers(client.store)
    tokens = [Visitor(client, name).begin().page.hidden["token"] for name in "abcd"]
    people = [load_progress(store, token) for token in tokens]
    next_step = SequenceTask.next_step

    def fail_for_the_last(task, condition, listed, done, seed):
        if seed == people[-1].who.seed:
            raise ZeroDivisionError
        return next_step(task, condition, listed, done, seed)

    monkeypatch.setattr(SequenceTask, "next_step", fail_for_the_last)
    snapshot = store.snapshot()
    # Holding the writer up lets the answers gather.
    with ThreadPoolExecutor(7) as pool, store.write():
        sent = [
            pool.submit(answers.save, snapshot, person, Answer(1), Signals())
            for person in (*people[:3], *people)
        ]

    assert sum(reply.result() is not None for reply in sent[:-1]) == 3
    with pytest.raises(ZeroDivisionError):
        sent[-1].result()
    assert [load_progress(store, token).position for token in tokens] == [2, 2, 2, 1]
