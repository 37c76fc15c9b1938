import json
import re
from collections import Counter

import pandas as pd
from sqlalchemy import update

from tests.oversight.test_erasure import time_out
from tests.researcher import Researcher
from tests.visitor import Visitor
from tests.web.admin.test_people import QUIZ, names
from unanchor.store.schema import participants


def test_every_view_gives_each_person_the_same_outcome(make_study, site, run, tmp_path, backend):
    study = Researcher(site(make_study(quiz=QUIZ, conditions=["random"], participants=4)))

    def passing(name):
        return Visitor(study.client, name).begin().post(q_q1="1")

    Visitor(study.client, "declined-1").post(consent="no")
    Visitor(study.client, "screened_out-1").begin().post(q_q1="2")
    passing("withdrawn-1").post(withdraw="yes")
    passing("withdrawn-2").finish().post(withdraw="yes")
    passing("finished-1").finish()
    passing("finished-2").finish()
    passing("left-1").answer()
    time_out(study)
    passing("working-1")
    with study.store.write() as connection:
        who = participants.c
        # As release 0.1.0 left a drop-out whose id it erased.
        dropped = update(participants).where(who.worker_id == "left-1")
        connection.execute(dropped.values(stage="withdrawn", ended_at=2e9))
        clock_set_back = update(participants).where(who.worker_id == "finished-1")
        connection.execute(clock_set_back.values(consented_at=who.ended_at + 5))
    study.post("exclude", id=(refilled := study.person("finished-2").pseudonym), reason="A bot")
    study.post("refill", id=refilled, confirm="yes")

    run("export", study.folder, "--out", tmp_path / "out", "--with-ids")
    people = pd.read_csv(tmp_path / "out/participants.csv").set_index("worker_id")
    assert people["outcome"].to_dict() == {name: name.split("-")[0] for name in people.index}
    assert people.loc["withdrawn-2", ["status", "finished", "reached_end"]].tolist() == [
        *("withdrawn", 0, 1)
    ]
    assert pd.isna(people.loc["left-1", "ended_at"])
    assert pd.isna(people.loc["finished-1", "seconds"]) and people["seconds"].min() >= 0

    manifest = json.loads((tmp_path / "out/manifest.json").read_text())
    assert manifest["participants_by_outcome"] == Counter([*people["outcome"], "declined"])
    assert manifest["participants_by_status"] == Counter([*people["status"], "declined"])
    for outcome, rows in people.groupby("outcome"):
        listed = study.read("participants", status=outcome)
        assert sorted(names(listed)) == sorted(rows.index)
        assert not re.search(r" -\d", listed)
    overview = study.read()
    assert "Places filled 1 of 4 1 working now" in overview
    assert (
        "Finished 29% · 2 Of those who finished, 1 fills no place: 1 excluded, with the place "
        "freed. 1 Left 1 Screened out 2 Withdrew 1 Declined"
    ) in overview
