"""Answer look-ups from the records, and find the charge, subscription and plan that a request is about."""

from tillkeeper.domain.money import display
from tillkeeper.domain.records import Account, Record, Subscription
from tillkeeper.domain.requests import ABOUT_A_SUBSCRIPTION, KINDS
from tillkeeper.nodes.charges import find_charges
from tillkeeper.nodes.chat.picking import charge_meant
from tillkeeper.nodes.draft import Draft
from tillkeeper.nodes.parts import Parts
from tillkeeper.nodes.pins import pin, pinned
from tillkeeper.nodes.state import Ask, TicketState, Update
from tillkeeper.nodes.statements import look_up
from tillkeeper.tools import matching
from tillkeeper.tools.lookups import Records

MAX_OPTIONS = 8


def fetch_records(state: TicketState, parts: Parts) -> Update:
    """Changes go on one at a time, each on the records that the one before left; the others join the agenda."""
    draft, records = Draft(state, parts), parts.records.of(state["turn"])
    ready: list[Ask] = []
    waiting: list[Ask] = []
    for ask in state["asks"]:
        if "question" in draft.outgoing or ready:
            waiting.append(ask)
        elif ask["kind"] == "unclear":
            waiting += _ask_what(ask, draft)
        elif records is None:
            draft.hand_off("anonymous", "The request needs an account, and the customer is not identified.")
        else:
            left = _handle(ask, draft, records)
            (waiting if "question" in draft.outgoing else ready).extend(left)
    evidence = {name: ready[0].get(name) for name in ("charge_ids", "subscription_id", "plan_id")} if ready else {}
    return {"asks": ready, "agenda": waiting + state["agenda"], "outgoing": draft.outgoing, "evidence": evidence}


def _ask_what(ask: Ask, draft: Draft) -> list[Ask]:
    if draft.parts.gate.ledger.unfinished(draft.turn["ticket_id"]):
        return []  # most likely about what is under way, of which the reply will speak
    return draft.ask_about(ask, "intent", draft.templates.render("ask_intent"))


def _handle(ask: Ask, draft: Draft, records: Records) -> list[Ask]:
    if "args" in ask:  # a user's own write tool is about no record
        return [ask]
    found = matching.named(records, ask, ask["kind"]) or pinned(draft, records, ask, ask["kind"])
    if draft.parts.chat and (picked := charge_meant(draft, records, ask, found)):
        found, ask = [picked], {**ask, "inferred": True}
    if not found and ask["kind"] not in (*ABOUT_A_SUBSCRIPTION, "subscription_status", "ticket_history"):
        order = next((ref for ref in ask["ids"] if ask["kind"] == "order_status" or ref == ask.get("order")), None)
        if reference := order or matching.strange_reference(records.account, ask):
            return draft.ask_about(ask, "charge", draft.templates.render("ask_reference", reference=reference))
    if ask["kind"] != "ticket_history":
        draft.remember(ask["kind"])
    if ask["kind"] not in KINDS:
        return look_up(ask, draft, records, found)
    if ask["kind"] in ABOUT_A_SUBSCRIPTION:
        return _find_subscription(ask, draft, records, found)
    return find_charges(ask, draft, records, found)


def _find_subscription(ask: Ask, draft: Draft, records: Records, found: list[Record]) -> list[Ask]:
    account = records.account
    chosen = account.get(Subscription, ask.get("subscription_id"))
    options = [chosen] if chosen else matching.subscriptions_meant(ask["kind"], account, ask, found)
    options = options or list(records.read_subscription())
    if not options or len(options) > MAX_OPTIONS:
        if not options:
            draft.say("no_subscription")
        draft.hand_off("records", f"The customer asks for a change, and has {len(options)} subscriptions.")
        return []
    if len(options) > 1:
        listed = [{"id": option.id, "name": matching.plan_name(account, option)} for option in options]
        names = [draft.templates.render("subscription_option", plan=o["name"], id=o["id"]) for o in listed]
        text = draft.templates.render("ask_subscription", options=draft.templates.join(names, "or"))
        return draft.ask_about(ask, "subscription", text, tries=2, options=listed)
    pin(draft, account, options)
    ask = {**ask, "subscription_id": options[0].id}
    needs_plan = ask["kind"] == "change_plan" and options[0].live and "plan_id" not in ask
    return _find_plan(ask, draft, account, options[0]) if needs_plan else [ask]


def _find_plan(ask: Ask, draft: Draft, account: Account, subscription: Subscription) -> list[Ask]:
    plans = matching.plans_meant(account, subscription, ask, ask.get("plan_asked_for"))
    current = matching.plan_name(account, subscription)
    if plans is None:
        draft.say("no_higher_plan" if ask["direction"] == "up" else "no_lower_plan", plan=current)
        return []
    if len(plans) == 1:  # a guess does no harm: the quote names the plan
        return [{**ask, "plan_id": plans[0].id}]
    if not plans or len(plans) > MAX_OPTIONS or len({plan.name for plan in plans}) < len(plans):
        draft.hand_off("records", "The customer wants another plan, and the catalogue does not settle which.")
        return []
    render = draft.templates.render
    names = [
        render("plan_option", plan=plan.name, price=display(plan.amount, plan.currency), interval=render(plan.interval))
        if plan.amount is not None and plan.currency and plan.interval in ("month", "year")
        else plan.name
        for plan in plans
    ]
    text = render("ask_plan", plan=current, options=draft.templates.join(names, "or"))
    return draft.ask_about(ask, "plan", text, tries=2, options=[{"id": plan.id, "name": plan.name} for plan in plans])
