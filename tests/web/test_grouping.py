import asyncio

from unanchor.store.database import DatabaseUnavailable
from unanchor.web.grouping import Grouper


def run(jobs, fault):
    """The groups that were tried, and each job's result. A job of 0 raises `fault`."""
    tried = []

    def work(group):
        tried.append(group)
        if 0 in group:
            raise fault
        return [-job for job in group]

    async def submit():
        grouper = Grouper(work, largest=2)
        results = await asyncio.gather(*map(grouper.submit, jobs), return_exceptions=True)
        return [*results, await grouper.submit(9)]

    return tried, asyncio.run(submit())


def test_one_job_that_fails_takes_no_other_with_it():
    fault = ValueError()
    assert run([0, 1, 2], fault) == ([[0, 1], [0], [1], [2], [9]], [fault, -1, -2, -9])


def test_a_queue_waits_out_an_unavailable_database_only_once():
    fault = DatabaseUnavailable("locked")
    assert run([1, 2, 0, 3, 4, 5], fault) == ([[1, 2], [0, 3], [9]], [-1, -2, *[fault] * 4, -9])
