from datetime import date

import pytest
from handbooks import REFUND, page, rulebook

DO, NO = "do: issue_refund", "decline: No."
TODAY = date(2026, 10, 20)


@pytest.fixture
def judge(tmp_path):
    return lambda *rules, facts={}: rulebook(tmp_path, terms=page(*rules)).judge(REFUND | facts)


@pytest.mark.parametrize("order", [1, -1])
def test_the_higher_priority_wins_wherever_it_is_written(judge, order):
    assert judge(*[f"{DO}\npriority: 1", f"{NO}\npriority: 2"][::order]).outcome == "decline"


def test_two_rules_that_disagree_at_one_priority_go_to_a_person(judge):
    finding = judge(DO, NO)
    assert (finding.outcome, finding.actions) == ("hand_off", ())
    assert "policies/terms.md:11 (refunds) conflicts with policies/terms.md:6" in finding.reason


def test_two_rules_that_agree_are_no_conflict(judge):
    assert judge(DO, f"{DO}\nwhen: charge.age_days < 99").outcome == "act"


def test_without_a_rule_a_person_decides(judge):
    assert judge(f"{DO}\nwhen: charge.age_days < 10").reason == "No rule covers this request."


@pytest.mark.parametrize(("priority", "outcome"), [(4, "act"), (5, "hand_off"), (6, "hand_off")])
def test_an_unknown_fact_matters_only_to_a_rule_that_could_win(judge, priority, outcome):
    assert judge(f"{DO}\npriority: 5", f"{NO}\nwhen: charge.disputed\npriority: {priority}").outcome == outcome


def test_an_unknown_fact_is_named(judge):
    assert judge(f"{DO}\nwhen: '!charge.disputed'").reason.endswith("cannot be judged: charge.disputed is unknown.")


@pytest.mark.parametrize(
    ("condition", "outcome"),
    [("charge.disputed || charge.age_days == 10", "act"), ("charge.disputed && charge.age_days == 9", "decline")],
)
def test_an_unknown_fact_that_cannot_change_the_answer_is_harmless(judge, condition, outcome):
    assert judge(f"{DO}\nwhen: {condition}\npriority: 1", NO).outcome == outcome


@pytest.mark.parametrize(
    "amount", ["charge.amount + 1", "-charge.amount", "charge.amount / 0", "share(charge.amount, 1, 0)", "0"]
)
def test_an_impossible_amount_goes_to_a_person(judge, amount):
    assert judge(f"do: {{issue_refund: {{amount: '{amount}'}}}}").outcome == "hand_off"


def test_an_amount_follows_the_currency_each_time(tmp_path):
    book = rulebook(tmp_path, terms=page("do: {issue_refund: {amount: money(10)}}"))
    found = [book.judge(REFUND | {"request.currency": currency}) for currency in ("USD", "JPY", "USD")]
    assert [finding.actions[0].amount for finding in found] == [1000, 10, 1000]


@pytest.mark.parametrize(("age", "outcome"), [(30, "decline"), (31, "hand_off")])
def test_an_earlier_refund_counts_on_the_last_day_of_its_window(judge, age, outcome):
    facts = {"customer.refunds": [[age, 100, "USD", "goodwill"]]}
    assert judge(f"{NO}\nwhen: refunds_within(30) > 0", facts=facts).outcome == outcome


@pytest.mark.parametrize(("charged", "version"), [("2026-06-30", "old"), ("2026-07-01", "new")])
def test_a_charge_is_judged_by_the_version_of_its_own_day(tmp_path, charged, version):
    old, new = page(DO, version="old", effective_to="2026-06-30"), page(NO, version="new", effective_from="2026-07-01")
    assert rulebook(tmp_path, old=old, new=new).judge(REFUND | {"charge.date": charged}).rule.version == version


@pytest.mark.parametrize(("region", "outcome"), [("EU", "act"), ("US", "decline"), (None, "hand_off")])
def test_a_regional_document_rules_only_its_region(tmp_path, region, outcome):
    book = rulebook(tmp_path, eu=page(f"{DO}\npriority: 1", regions="[eu]"), others=page(NO))
    assert book.judge(REFUND | ({"customer.region": region} if region else {})).outcome == outcome


def test_a_staff_rule_decides_but_is_never_quoted(tmp_path):
    finding = rulebook(tmp_path, terms=page("decline: We suspect abuse.", audience="staff")).judge(REFUND)
    assert (finding.outcome, finding.say, finding.citations) == ("decline", "", ())


@pytest.mark.parametrize(("limit", "reviewed"), [("{USD: 49}", False), ("{USD: 48.99}", True), ("{EUR: 99}", True)])
def test_approval_starts_above_the_limit_and_in_any_currency_without_one(tmp_path, limit, reviewed):
    book = rulebook(tmp_path, terms=page(DO, f"require_approval: Large.\namount: proposal.refund\nover: {limit}"))
    assert bool(book.review([book.judge(REFUND)], TODAY)) == reviewed


def test_an_approval_rule_weighs_every_charge_of_a_proposal(tmp_path):
    book = rulebook(tmp_path, terms=page(DO, "require_approval: Old.\nwhen: charge.age_days > 60"))
    recent, old = book.judge(REFUND), book.judge(REFUND | {"charge.id": "P0", "charge.age_days": 61})
    assert book.review([recent], TODAY) is None
    assert book.review([recent, old], TODAY).reasons == ["Old."]
