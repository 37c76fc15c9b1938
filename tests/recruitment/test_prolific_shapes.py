"""The client's requests and the stand-in's replies, against Prolific's published shapes."""

import json
import re

from flask import request
from jsonschema import Draft202012Validator

from unanchor.recruitment.campaign import Campaign
from unanchor.recruitment.sandbox.prolific_api import api

PAGING = {"page", "page_size"}
"""The published file leaves these out for studies/."""


def closed(shape):
    """Also refuse a field that the shape does not name, which would be a guess of ours."""
    if isinstance(shape, list):
        return [closed(each) for each in shape]
    if not isinstance(shape, dict):
        return shape
    shape = {key: closed(value) for key, value in shape.items()}
    return shape | {"additionalProperties": False} if shape.get("properties") else shape


def faults(shapes, holder, value):
    schema = holder["content"]["application/json"]["schema"] if "content" in holder else holder
    validator = Draft202012Validator(schema | {"components": shapes["components"]})
    return [error.message for error in validator.iter_errors(value)]


def operation(shapes, method, rule):
    def pattern(path):
        return re.sub(r"[<{]\w+[>}]", "*", path)

    (found,) = (each for path, each in shapes["paths"].items() if pattern(path) == pattern(rule))
    return found[method.lower()]


def test_every_request_and_reply_has_the_published_shape(data_dir, study_on, sandbox):
    shapes = json.loads((data_dir / "prolific-shapes.json").read_text())
    strict, problems, tried = closed(shapes), [], set()

    @sandbox.app.after_request
    def compare(reply):
        if request.blueprint != api.name or not request.authorization:
            return reply
        published = operation(strict, request.method, request.url_rule.rule)
        known = {each["name"]: each["schema"] for each in published["parameters"]}
        found = [f"no parameter {name}" for name in request.args.keys() - known.keys() - PAGING]
        for name in request.args.keys() & known.keys():
            is_text = known[name].get("type") not in ("integer", "boolean")
            value = request.args[name]
            found += faults(strict, known[name], value if is_text else json.loads(value))
        if request.data or "requestBody" in published:
            found += faults(strict, published["requestBody"], request.json)
        status = str(min(reply.status_code, 400))
        found += faults(shapes, published["responses"][status], reply.json)
        problems.extend(f"{request.method} {request.path}: {fault}" for fault in found)
        tried.add(request.endpoint)
        return reply

    terms = {"bonus": "0.25", "approved_at_least": 5, "most_at_once": 9}
    study = study_on("prolific", participants=5, items_per_participant=1, terms=terms).launch()
    _, rejected = study.complete(2)
    quitter, _late = study.arrive().begin().submit(), study.arrive().finish()
    sandbox.wait(31)
    study.pay("--reject", rejected.id, "At random. " * 10, "--ask-return", quitter.id)
    campaign = Campaign(study.store, study.folder)
    recruiter = campaign.recruiter(campaign.launch())
    recruiter.complete(recruiter.read_records().submissions[-1])
    recruiter._service.workspace("first")
    recruiter._service.submissions(campaign.launch().reference, status="ACTIVE")
    for command, *options in (["pause"], ["resume"], ["extend", "--participants", 9, "--yes"]):
        study.run(command, *options)
    study.run("stop")
    rules = [
        rule for rule in sandbox.app.url_map.iter_rules() if rule.endpoint.startswith(api.name)
    ]
    unused = {rule.endpoint for rule in rules} - tried
    assert unused == {f"{api.name}.delete_study"}
    assert problems == []

    for rule in rules:  # each call's error, here for want of a token
        (method,) = rule.methods - {"HEAD", "OPTIONS"}
        reply = sandbox.client.request(method, re.sub(r"<\w+>", "any", rule.rule))
        errors = operation(shapes, method, rule.rule)["responses"]["400"]
        assert faults(shapes, errors, reply.json()) == [], rule
