import csv
import random
import re

import pytest
from PIL import Image
from sqlalchemy import func, select

from tests.visitor import Visitor
from unanchor.errors import UnanchorError
from unanchor.store import schema
from unanchor.store.images import stored_keys
from unanchor.store.study_store import open_store
from unanchor.study.folder import open_folder
from unanchor.tasks.build import build_snapshot

NAMES = ["a.png", "b.JPG", "c.webp", "same as a.png"]


def draw(path, seed):
    Image.frombytes("L", (300, 300), random.Random(seed).randbytes(90_000)).save(path)


@pytest.fixture
def folder(make_study):
    folder = make_study(conditions=["fixed"], items={"image": "picture"})
    with (folder / "items.csv").open("w", newline="") as file:
        rows = [[f"i{n}", name, n + 1, n] for n, name in enumerate(NAMES)]
        csv.writer(file).writerows([["item", "picture", "rating", "score"], *rows])
    for seed, name in enumerate(NAMES):
        draw(folder / name, seed % 3)
    return folder


def test_an_image_is_stored_once_and_only_while_a_snapshot_shows_it(backend, folder, site):
    def count_images():
        with client.store.read() as connection:
            return len(stored_keys(connection))

    client = site(folder)
    originals = [(folder / name).read_bytes() for name in NAMES]
    trial = Visitor(client, trial=client.store.study().trial_key).begin()
    for edit in ("One", "Two"):
        (folder / "debrief.md").write_text(edit)
        client = site(folder)
        assert count_images() == 3
    for seed in (10, 11):
        draw(folder / "b.JPG", seed)
        client = site(folder)
        assert count_images() == 4  # the trial run still needs the first
    with client.store.read() as connection:
        assert connection.scalar(select(func.sum(func.length(schema.snapshots.c.content)))) < 20_000

    trial.client = client
    for original, kind in zip(originals, ["png", "jpeg", "webp", "png"], strict=True):
        reply = client.get("/" + re.search(r"image/[0-9a-f]+", trial.page.html)[0])
        assert (reply.content, reply.headers["content-type"]) == (original, f"image/{kind}")
        trial.answer()
    assert {client.get(f"/image/{key}").status_code for key in ("0" * 32, "%00")} == {404}


def test_an_image_that_changes_before_it_is_stored_is_refused(folder):
    snapshot = build_snapshot(study := open_folder(folder))
    draw(folder / "c.webp", 9)
    with open_store(folder, create=True) as store:
        with pytest.raises(UnanchorError, match=r"c\.webp: changed"):
            store.save(study, snapshot)
        assert not store.find_study()
