"""The same twelve decisions as each tool exports them, untidiness included."""

import csv
import json

import pandas as pd
import pyreadstat

ANSWERS = {"p1": [1, 0, 0, 1], "p2": [0, 1, 1, 0], "p3": [1, 1, 0, 0]}
DECISIONS = [(who, n, yes) for who, own in ANSWERS.items() for n, yes in enumerate(own)]
LATEST_FIRST = sorted(DECISIONS, key=lambda decision: (decision[0], -decision[1]))
SHOWN = {"p1": [3, 1, 4, 2], "p2": [1, 2, 3, 4], "p3": [4, 3, 1, 2]}


def write(path, rows, **dialect):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows(rows)


def moment(n):
    return f"2025-05-06T09:0{n}:00.000000Z"


def mturk(folder):
    for name, column, answer in (
        ("mturk.csv", "Answer.spam", lambda yes: ["no", "yes"][yes]),
        (
            "mturk-crowd.csv",
            "Answer.taskAnswers",
            lambda yes: json.dumps([{"kind": {"label": ["Mail", "Spam"][yes]}, "note": "-"}]),
        ),
    ):
        header = [
            "HITId",
            "WorkerId",
            "SubmitTime",
            "Input.text",
            column,
            "Answer.comments",
            "Approve",
            "Reject",
        ]
        rows = [
            [f"H{n}", who, f"Tue May 06 09:0{n}:00 PDT 2025", "One,\ntwo", answer(yes), "Fun"][
                : 5 + n % 2
            ]
            for who, n, yes in LATEST_FIRST
        ]
        write(folder / name, [header, *rows], quoting=csv.QUOTE_ALL)


def jspsych(folder):
    (folder / "jspsych").mkdir()
    rows = [["trial_type", "trial_index", "subject_id", "response"]]
    for who, own in ANSWERS.items():
        trials = [{"trial_type": "instructions", "response": "j"}]
        rows.append(["survey-text", 0, who, '{"age":"31"}'])
        for n, yes in enumerate(own):
            trials.append({"task": "fixation", "response": None})
            trials.append({"task": "choice", "stimulus": f"{n}.png", "response": "fj"[yes]})
            rows.append(["survey-likert", n + 1, who, json.dumps({"liking": yes, "sure": 3})])
        trials = [trial | {"trial_index": n} for n, trial in enumerate(trials)]
        whole = {"trials": trials} if who == "p2" else trials
        (folder / f"jspsych/{who}.json").write_text(json.dumps(whole, indent=1))
    write(folder / "jspsych.csv", rows)


def pavlovia(folder):
    for who, own in ANSWERS.items():
        # A trailing comma, an id that was left blank, and keys stored as a list.
        name, keys = ("", ["['m']", "['z']"]) if who == "p2" else (who, "mz")
        rows = [["key_resp.keys", "trials.thisN", "corrAns", "participant", ""], ["", "", "", name]]
        rows += [[keys[yes], n % 2, "mz"[n % 2], name, ""] for n, yes in enumerate(own)]
        write(folder / f"pavlovia/{who}_task.csv", [*rows, ["None", 2, "z", name, ""]])
    (folder / "pavlovia/p1_task (1).csv").write_bytes(
        (folder / "pavlovia/p1_task.csv").read_bytes()
    )
    write(folder / "pavlovia/gave_up.csv", [["start.keys", "participant"], ["space", "p4"]])
    (folder / "pavlovia/never_began.csv").write_text("\ufeff", "utf-8")
    (folder / "pavlovia/p1_task.log.gz").write_bytes(b"not a table")


def gorilla(folder):
    for name, column, screen, response in (
        ("gorilla.csv", "Zone Type", "fixation", "response_keyboard"),
        ("gorilla2.csv", "Response Type", "continue", "response"),
    ):
        rows = [
            ["Event Index", "Participant Private ID", "Trial Number", column, "Response", "Correct"]
        ]
        for who, own in ANSWERS.items():
            events = [["BEGIN TASK", "", "", 0]]
            for n, yes in enumerate(own):
                events += [[n, screen, "", 0], [n, response, ["new", "old"][yes], yes]]
            events.append(["END TASK", "", "", 0])
            rows += [[n, who, *event] for n, event in enumerate(events, 1)]
        write(folder / name, [*rows, ["END OF FILE", *[""] * 5 * (name == "gorilla.csv")]])


def write_qualtrics(path, people, texts=None):
    """`people` has each one's cells by column."""
    names = ["Finished", "ResponseId", *dict.fromkeys(n for own in people.values() for n in own)]
    texts = {"ResponseId": "Response ID", "Q0": 'Read this.\n\nParticipant\n\n"Agree"?'} | (
        texts or {}
    )
    rows = [names, [texts.get(n, n) for n in names], [json.dumps({"ImportId": n}) for n in names]]
    for who, own in people.items():
        rows.append(["True", f"R_{who}", *(own.get(name, "") for name in names[2:])])
    write(path, rows)
    return path


def by_question(who, name, words=(0, 1)):
    answers = dict(zip(SHOWN[who], ANSWERS[who], strict=True))
    return {name.format(q): words[answers[q]] for q in sorted(answers)}


def qualtrics(folder):
    shuffled = {
        who: {"DistributionChannel": "anonymous", "Q0": "Yes"}
        | by_question(who, "Q{}", ("No", "Yes"))
        | {"Q1_DO": "2|1", "Main_DO": "|".join(["Intro", *(f"Q{q}" for q in SHOWN[who])])}
        for who in ANSWERS
    }
    shuffled["me"] = shuffled["p2"] | {"DistributionChannel": "preview"}
    write_qualtrics(folder / "qualtrics.csv", shuffled)
    looped = {
        who: by_question(who, "{}_liking")
        | {f"{q}_place": n for n, q in enumerate(SHOWN[who], 1)}
        | {"5_liking": -99, "5_place": 5, "1_liking_DO": "2|1"}
        for who in ANSWERS
    }
    write_qualtrics(folder / "qualtrics-loop.csv", looped)


def otree(folder):
    header = ["participant.code", "participant.visited", "consent.1.player.agreed"]
    header += [f"judge.{n}.player.{field}" for n in (1, 10, 11, 2) for field in ("case", "pick")]
    rows = [
        [who, 1, 1, *(cell for n in (0, 2, 3, 1) for cell in (f"c{n}", own[n] + 1))]
        for who, own in ANSWERS.items()
    ]
    write(folder / "otree-wide.csv", [header, *rows, ["unused", 0, "", *["c0", 1] * 4]])
    rows = [[who, yes + 1, n + 1] for who, n, yes in LATEST_FIRST]
    header = ["participant.code", "player.pick", "subsession.round_number"]
    write(folder / "otree-app.csv", [header, *rows])


def label_studio(folder):
    labels = ["Negative", "Positive"]
    tasks = [
        {"id": n, "created_at": moment(9 - n), "data": {"gold": labels[n % 2]}, "annotations": []}
        for n in range(5)
    ]
    for who, n, yes in DECISIONS:
        result = [
            {"from_name": "sure", "type": "rating", "value": {"rating": 4}},
            {"from_name": "sentiment", "type": "choices", "value": {"choices": [labels[yes]]}},
            {"type": "relation", "from_id": "a", "to_id": "b"},
        ]
        annotation = {"completed_by": {"id": 1, "email": who}, "created_at": moment(n)}
        tasks[n]["annotations"].append(annotation | {"result": result, "was_cancelled": False})
    tasks[4]["annotations"].append(annotation | {"result": result, "was_cancelled": True})
    (folder / "label-studio.json").write_text(json.dumps(tasks[::-1]))
    rows = [[f"{who}{n}", who, moment(n), n, labels[yes]] for who, n, yes in LATEST_FIRST]
    header = ["annotation_id", "annotator", "created_at", "id", "sentiment"]
    write(folder / "label-studio.csv", [header, *rows, ["x", "p1", moment(5), 5, "Neutral"]])


def prodigy(folder):
    tasks = [
        {"_task_hash": -n, "accept": [["irrelevant", "relevant"][yes]], "answer": "accept"}
        | {"_timestamp": 1746522000 + 7 * n, "_annotator_id": who}
        for who, n, yes in LATEST_FIRST
    ]
    tasks.append(tasks[0] | {"_task_hash": 8, "answer": "ignore"})
    tasks.append(tasks[0] | {"_task_hash": 9, "accept": []})
    (folder / "prodigy.jsonl").write_text("\n".join(map(json.dumps, tasks)))


def toloka(folder):
    rows = [
        [
            "INPUT:url",
            "OUTPUT:result",
            "GOLDEN:result",
            "ASSIGNMENT:worker_id",
            "ASSIGNMENT:started",
        ]
    ]
    for who, n, yes in DECISIONS:
        rows.append([f"{n}.jpg", ["BAD", "OK"][yes], "OK" * (n == 0), who, moment(n // 2)[:-4]])
        rows += [[""] * 5] * (n % 2)
    write(folder / "toloka.tsv", rows, delimiter="\t")


def statistics_packages(folder):
    frame = pd.DataFrame([*DECISIONS, ("p1", 4, None)], columns=["subject", "trial", "answer"])
    stimuli = frame["trial"].map(lambda n: f"[{n % 2},1]")
    frame.assign(sequence=stimuli).to_csv(folder / "r.csv", sep=";", decimal=",", na_rep="NA")
    pyreadstat.write_dta(frame, folder / "stata.dta")
    pyreadstat.write_sav(
        frame.assign(answer=(1 - frame["answer"]).fillna(9)),
        folder / "spss.sav",
        variable_value_labels={"answer": {0: "Yes", 1: "No", 9: "Skipped"}},
        missing_ranges={"answer": [9]},
    )


def write_all(folder):
    tools = (mturk, jspsych, pavlovia, gorilla, qualtrics, otree, label_studio, prodigy, toloka)
    for write_export in (*tools, statistics_packages):
        write_export(folder)
