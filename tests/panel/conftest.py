import csv
from collections import Counter

import pytest
import tomlkit
from sqlalchemy import update

from tests.researcher import Researcher
from tests.visitor import Visitor
from unanchor.results.log import open_results
from unanchor.store.schema import participants, reviewers, study


class Reviewer(Visitor):
    @property
    def file(self):
        """The id of the file on screen, if one is to be answered."""
        return self.page.item[0].removeprefix("File ") if "answer" in self.page.buttons else None

    def work(self, files=10**6, answer=lambda file: "4"):
        for _ in range(files):
            if not self.file:
                break
            self.answer(answer(self.file))
        return self


def write_files(folder, count):
    with (folder / "files.csv").open("w", newline="") as file:
        rows = ([f"f{n}", f"File f{n}", f"Text {n}", n * 37 % 101] for n in range(count))
        csv.writer(file).writerows([["id", "summary", "text", "merit"], *rows])


def write_panel(folder, files, **keys):
    folder.mkdir(exist_ok=True)
    write_files(folder, files)
    document = {
        "title": "Admissions",
        "question": "How strong is it?",
        "task": "panel",
        "reviews_per_item": 3,
        "response": {"kind": "scale", "points": 7},
        "items": {"file": "files.csv", "id": "id"},
    }
    (folder / "study.toml").write_text(tomlkit.dumps(document | keys))
    return folder


class Panel:
    def __init__(self, client):
        self.client, self.store, self.folder = client, client.store, client.folder

    def join(self, *names, **query):
        """Everyone consents before anyone begins."""
        people = [Reviewer(self.client, name, **query).post(consent="yes") for name in names]
        return [each.post(next="yes") for each in people]

    def chair(self):
        return Researcher(self.client)

    def wait(self, minutes):
        """As if that long had passed with nobody doing anything."""
        times = (reviewers.c.seen_at, reviewers.c.called_at, participants.c.consented_at)
        with self.store.exclusive() as connection:
            for column in (*times, study.c.frozen_at):
                connection.execute(update(column.table).values({column: column - 60 * minutes}))

    def table(self, name="decisions", mode="live"):
        with open_results(self.folder, mode) as results:
            return results.tables()[name].whole()

    def coverage(self):
        """How many files have each number of reviews that count, all from different people."""
        rows = self.table().query("excluded == 0")
        assert not rows.duplicated(["participant", "item"]).any()
        return Counter(rows["item"].value_counts().tolist())


@pytest.fixture
def panel(tmp_path, site):
    return lambda files=6, **keys: Panel(site(write_panel(tmp_path / "panel", files, **keys)))
