import re

import pytest
from click.testing import CliRunner
from company import CHARGED_TWICE, refunds
from fastapi import HTTPException
from served import Site, configure

from tillkeeper.apps.cli import main
from tillkeeper.apps.server import serve
from tillkeeper.apps.server.limits import RateLimit
from tillkeeper.domain.errors import Conflict, InvalidInput


def operations(site, tag=None):
    return [
        (method, re.sub(r"{\w+}", "T-1", path))
        for path, methods in site.stranger.get("/openapi.json").json()["paths"].items()
        for method, operation in methods.items()
        if path != "/health" and tag in (None, *operation["tags"])
    ]


def test_only_the_health_check_and_the_schema_work_without_a_credential(site):
    site.say(CHARGED_TWICE)
    assert site.stranger.get("/health").json() == {"status": "ok"}
    assert len(operations(site)) >= 13
    for headers in ({}, {"Authorization": "Bearer tk_guess"}):
        assert {site.stranger.request(*each, headers=headers).status_code for each in operations(site)} == {401}


def test_the_integration_cannot_review_and_a_reviewer_cannot_speak_as_a_customer(site):
    assert {site.helpdesk.request(*each).status_code for each in operations(site, "reviewers")} == {403}
    for path in ("messages", "messages/stream"):
        assert site.caller().post(f"/v1/tickets/T-1/{path}").status_code == 403


def test_a_credential_is_shown_once_stored_hashed_and_dead_when_revoked(site):
    def run(*words):
        return CliRunner().invoke(main, ["credentials", *words, "--desk", str(site.desk.path)])

    secret = run("add", "Kim", "--role", "reviewer").stdout.strip()
    headers = {"Authorization": f"Bearer {secret}"}
    assert site.stranger.get("/v1/approvals", headers=headers).status_code == 200
    assert secret not in run("list").output + repr(site.desk.db.query("SELECT * FROM credentials"))
    assert 'did you mean "Kim"' in run("revoke", "Kym").output
    assert run("revoke", "kim").exit_code == 0 and "revoked" in run("list").output
    assert site.stranger.get("/v1/approvals", headers=headers).status_code == 401
    assert run("add", "Kim", "--role", "reviewer").exit_code == 0


def test_one_name_has_one_credential_and_cannot_be_the_desks(site):
    site.secret("sam")
    with pytest.raises(Conflict):
        site.credentials.add(" SAM ", "reviewer")
    with pytest.raises(InvalidInput):
        site.credentials.add("Desk", "reviewer")


def test_a_reviewer_cannot_name_somebody_else(site):
    site.say(CHARGED_TWICE, customer="BIG")
    body = {"decisions": [{"type": "approve"}], "reviewer": "kim"}
    response = site.caller().post(f"/v1/approvals/{site.desk.approvals.list()[0].id}/decision", json=body)
    assert (response.status_code, refunds(site.desk, "BIG")) == (422, [])


def test_a_reviewer_approves_up_to_their_limit_and_not_a_cent_more(site, make_desk):
    configure(site.desk.path, controls='reviewer_limits = { sam = { USD = 199 }, "*" = { USD = 198.99 } }')
    site.credentials.revoke("helpdesk")
    site = Site(make_desk())
    site.say(CHARGED_TWICE, customer="BIG")
    refused = site.decide("kim", "approve")
    assert refused.status_code == 422 and "kim may approve up to $198.99" in refused.json()["error"]
    assert refunds(site.desk, "BIG") == []
    assert site.decide("sam", "approve").json()["status"] == "resolved"
    assert refunds(site.desk, "BIG") == [("PP-BIG-2", "199.00")]


def test_the_two_person_rule_needs_two_credentials(site, make_desk):
    policy = site.desk.path / "policies/staff/approvals.md"
    policy.write_text(policy.read_text().replace("lapse_hours:", "approvers: 2\nlapse_hours:"))
    site.credentials.revoke("helpdesk")
    site = Site(make_desk())
    site.say(CHARGED_TWICE, customer="BIG")
    first = site.decide("sam", "approve").json()
    assert (first["status"], first["reply"], first["approval"]["approvers"]) == ("waiting_approval", None, 2)
    assert (site.decide("sam", "approve").status_code, refunds(site.desk, "BIG")) == (409, [])
    assert site.decide("kim", "approve").json()["approval"]["approved_by"] == ["sam", "kim"]
    assert refunds(site.desk, "BIG") == [("PP-BIG-2", "199.00")]


def test_one_customers_flood_is_refused_and_leaves_others_alone(desk, make_desk):
    configure(desk.path, more="[server]\nmessages_a_minute = 2\nrequests_a_minute = 5")
    site = Site(make_desk(), post=lambda *_: None)
    answers = [site.say("Hello", customer=customer) for customer in "AAABCD"]
    assert [answer.status_code for answer in answers] == [202, 202, 429, 202, 202, 429]
    assert "messages_a_minute" in answers[2].text and "requests_a_minute" in answers[5].text
    assert 0 < int(answers[2].headers["Retry-After"]) <= 61
    assert site.caller().get("/v1/approvals").status_code == 200


def test_a_limit_starts_again_after_a_minute():
    limit = RateLimit(1, "requests", "setting", iter([0, 59.9, 60]).__next__)
    limit.count("a")
    with pytest.raises(HTTPException):
        limit.count("a")
    limit.count("a")


def test_a_body_of_unstated_length_is_cut_off_too(site):
    chunks = (b" " * 600_000 for _ in range(2))
    assert site.helpdesk.post("/v1/tickets/T-1/messages", content=chunks).status_code == 413


def test_a_blank_host_never_means_every_interface(desk):
    with pytest.raises(InvalidInput, match="blank"):
        serve(desk, "", 0)
