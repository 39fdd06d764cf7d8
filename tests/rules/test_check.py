import pytest
from company import account
from handbooks import draft_of, edit, page, rulebook, run

from tillkeeper.domain.checks.handbook import check

DO, NO = "do: issue_refund", "decline: No."
PROSE = "Within 14 days or 30 days, up to $50."


def remarks(tmp_path, level="error", **pages):
    book = rulebook(tmp_path, **pages)
    assert book.problems == []
    return [remark.text for remark in check(book) if remark.level == level]


def test_the_sample_passes_strictly(desk):
    result = run("policy", "check", "--desk", desk.path, "--strict")
    assert result.exit_code == 0 and "0 errors, 0 warnings" in result.output


def test_a_policy_too_broken_to_open_is_checked(desk):
    edit(desk.path / "policies/charges.md", "charge.age_days <= 180", "charge.age <= 180")
    edit(desk.path / "policies/refunds.md", "within 14 days of the charge on a", "within 21 days of the charge on a")
    result = run("policy", "check", "--desk", desk.path)
    assert result.exit_code == 1
    assert 'policies/charges.md:15: error: unknown fact "charge.age"' in result.output
    assert 'error: the prose of "refund-window" does not state 14' in result.output


def test_a_warning_fails_only_a_strict_check_of_a_draft(desk):
    draft = draft_of(desk, "refunds.md", "charge.age_days <= 14", "charge.age_days <= 30")
    assert run("policy", "check", draft).exit_code == 0
    result = run("policy", "check", "--strict", draft)
    assert result.exit_code == 1 and 'the prose says "within 14 days", and no condition uses 14' in result.output


@pytest.mark.parametrize(
    ("one", "other", "case"),
    [
        ("charge.age_days <= 14", "charge.age_days >= 14", "charge.age_days is 14"),
        ("charge.age_days <= 14", "charge.age_days > 14", None),
        ("charge.amount <= money(50)", "charge.amount >= money(50)", "charge.amount is $50.00"),
        ("charge.amount <= money(50)", "charge.amount > money(50)", None),
        ("charge.amount < plan.amount", "charge.amount > money(50)", "plan.amount is"),
        ('customer.region in ["EU", "UK"]', 'customer.region != "EU"', "customer.region is UK"),
        ('customer.region == "EU"', 'customer.region != "EU"', None),
        ("refunds_within(30) > 1", "charge.disputed", "earlier refunds number 2"),
        ("refunded_within(30) > money(50)", "charge.disputed", "earlier refunds number 1"),
        ("refunds_within(14) > 0", "refunds_within(30) == 0", None),
        ("days_since(subscription.period_start) > 14", "charge.disputed", "subscription.period_start is"),
        ("charge.is_duplicate", "charge.is_bank_hold", None),
        ("subscription.ended", 'subscription.status == "active"', None),
    ],
)
def test_a_conflict_is_shown_with_a_case_and_only_if_there_is_one(tmp_path, one, other, case):
    found = remarks(tmp_path, terms=page(f"{DO}\nwhen: {one}", f"{NO}\nwhen: {other}", prose=PROSE))
    assert [case in text and "terms.md:6" in text for text in found] == ([True] if case else [])


def test_a_conflict_that_a_higher_rule_always_settles_is_none(tmp_path):
    rules = [f"{DO}\nwhen: charge.is_latest", f"{NO}\nwhen: charge.disputed"]
    assert remarks(tmp_path, terms=page(*rules, "hand_off: Disputed.\nwhen: charge.disputed\npriority: 1")) == []
    assert remarks(tmp_path, terms=page(*rules, "hand_off: A renewal.\nwhen: charge.is_renewal\npriority: 1"))


@pytest.mark.parametrize(("region", "conflicts"), [("[US]", 0), ("[US, eu]", 1)])
def test_documents_conflict_only_over_customers_that_they_share(tmp_path, region, conflicts):
    assert len(remarks(tmp_path, a=page(DO, regions="[EU]"), b=page(NO, regions=region))) == conflicts


def test_a_rule_that_can_never_decide_is_pointed_out(tmp_path):
    (warning,) = remarks(tmp_path, "warning", terms=page(f"{NO}\npriority: 1", "hand_off: Hm.\nwhen: charge.disputed"))
    assert warning.startswith("policies/terms.md:12: no case was found")


def test_paying_with_no_approval_rule_is_pointed_out(tmp_path):
    assert "pays any amount by itself" in remarks(tmp_path, "warning", terms=page(DO))[0]


@pytest.mark.parametrize(
    ("start", "error"),
    [
        ("2026-06-30", "both in force from 2026-06-30 to 2026-06-30"),
        ("2026-07-01", None),
        ("2026-07-02", "no version is in force from 2026-07-01 to 2026-07-01"),
    ],
)
def test_versions_must_meet_to_the_day(tmp_path, start, error):
    found = remarks(tmp_path, old=page(NO, effective_to="2026-06-30"), new=page(NO, effective_from=start))
    assert [error in text for text in found] == ([True] if error else [])


def test_an_old_version_that_was_never_closed_overlaps(tmp_path):
    (error,) = remarks(tmp_path, old=page(), new=page(effective_from="2026-07-01"))
    assert 'give that one "effective_to: 2026-06-30"' in error


def test_two_undated_pages_with_one_heading_are_not_versions(tmp_path):
    assert remarks(tmp_path, a=page(NO), b=page(NO)) == []


@pytest.mark.parametrize(
    ("condition", "prose", "stated"),
    [
        ("charge.age_days <= 14", "Within 14 days.", True),
        ("charge.age_days <= 14", "Within 140 days, see [this](/help/14).", False),
        ("charge.age_days <= 14", "Within two weeks.", True),
        ("charge.age_days < 15", "Within **14** days.", True),
        ("charge.age_days <= 15", "Within 14 days.", False),
        ("charge.age_days <= 45", "Within forty-five days.", True),
        ("charge.age_days <= 2", "Within 48 hours.", True),
        ("charge.age_days <= 365", "Within a year.", True),
        ('charge.amount < money("1500.50")', "Under $1,500.50.", True),
        ('charge.amount < money("9.50")', "Under 9,50 €.", True),
        ('charge.amount < money("9.50")', "Under $9.", False),
        ('plan.name == "Team 500"', "Small plans.", True),
        ("charge.age_days <= 92\nunstated: 92", "A few months.", True),
    ],
)
def test_a_rules_number_must_stand_in_its_prose(tmp_path, condition, prose, stated):
    assert (remarks(tmp_path, terms=page(f"{NO}\nwhen: {condition}", prose=prose)) == []) == stated


def test_a_number_that_a_reply_would_quote_must_too(tmp_path):
    assert "does not state 10" in remarks(tmp_path, terms=page("decline: You had 10 days.", prose=PROSE))[0]


def explain(desk, *args):
    return run("policy", "explain", "--desk", desk.path, *args)


def test_explain_shows_why_a_charge_is_refundable_on_day_14_and_not_on_day_15(desk):
    desk.import_records(account(plan="business", age=14))
    allowed, late = (explain(desk, "PP-C1-1", "--on", day).output for day in ("2026-10-20", "2026-10-21"))
    assert "amount=199.00" in allowed and "A person approves" in allowed and "confirms first" in allowed
    assert "Declined: We can refund a monthly plan within 14 days" in late and "charge.age_days is 15" in late
    assert "Not in force on that day: policies/refunds-2025.md" in late
    assert desk.db.query("SELECT id FROM decisions") == []


def test_explain_names_the_fact_that_is_missing(desk):
    desk.import_records(account(tier=""))
    output = explain(desk, "PP-C1-1", "--on", "2026-10-20").output
    assert "A person decides" in output and "customer.tier is unknown" in output


def test_explain_refuses_a_charge_that_is_not_there(desk):
    desk.import_records(account())
    desk.import_records(account("C2"))
    assert 'no imported charge is "PP-9"' in explain(desk, "PP-9").output
    assert 'has no charge "PP-C2-1"' in explain(desk, "PP-C2-1", "--customer", "C1").output
