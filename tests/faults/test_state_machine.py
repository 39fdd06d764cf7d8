"""Any mix of messages, verdicts, clock jumps, outside changes and restarts keeps the money safe.

The invariants are judged from what the billing system received and from what the test itself said and saw, never from
the desk's ledger. TILLKEEPER_TEST_RUNS makes the search longer.
"""

import os
from contextlib import suppress
from datetime import timedelta
from itertools import count

from company import CHARGED_TWICE, WANTS_REFUND, WANTS_TO_CANCEL, Clock, account, ago, ticket, verdict
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from langgraph.types import Command
from mishaps import dying, letter, lowered_to
from provider import Provider, time_out, work

from tillkeeper.domain.errors import Conflict
from tillkeeper.domain.money import to_minor

LIMIT = 100_00  # the sample handbook's: a person approves refunds above this in 30 days
TEXTS = [CHARGED_TWICE] * 3 + [WANTS_REFUND] * 3 + [WANTS_TO_CANCEL, "Please upgrade me to the Business plan."]
TEXTS += ["Please refund charge PP-{other}-2.", "Please refund charge PP-{own}-3.", "Never mind, withdraw my request."]
OPENINGS = [  # a plan, how many times its invoice was paid, and the first message
    ("business", 1, WANTS_REFUND),
    ("business", 2, CHARGED_TWICE),
    ("team", 1, WANTS_REFUND),
    ("team", 4, "Please refund charge PP-{own}-2."),
    ("team", 2, WANTS_TO_CANCEL),
]
RUNS = count()
threads = st.integers(0, 3)  # two tickets each for two customers
crashes = st.none() | st.none() | st.integers(0, 30)


def named(name, args):
    return name, args.get("charge_id") or args.get("subscription_id"), args.get("plan_id")


class Support(RuleBasedStateMachine):
    def __init__(self, open_desk, provider, clock, desks):
        super().__init__()
        self.open_desk, self.provider, self.clock, self.desks = open_desk, provider, clock, desks
        run, clock.now = next(RUNS), Clock().now
        self.customers = [f"A{run}", f"B{run}"]
        provider.before, provider.after, provider.on_asking = self.judge, work, work
        self.consents, self.approvals, self.rejected, self.faults, self.letters = [], [], set(), [], []
        self.down = False

    @property
    def desk(self):
        return self.desks[-1]

    def thread(self, n):
        return f"{self.customers[n % 2]}-{n}", self.customers[n % 2]

    def call(self, given, ticket_id, crash=None):
        with suppress(Conflict), dying(self.desk, float("inf") if crash is None else crash):
            self.desk.graph.invoke(given, ticket(ticket_id))

    def send(self, n, text, crash):
        ticket_id, customer = self.thread(n)
        self.letters.append((letter(text, f"m{len(self.letters)}", customer), ticket_id))
        self.call(*self.letters[-1], crash)

    def quotes(self):
        found = {n: self.desk.tickets.find(self.thread(n)[0]) for n in range(4)}
        return [(n, t.question) for n, t in found.items() if t and t.question and t.question["kind"] == "confirm"]

    def pending(self):
        return [proposal for proposal in self.desk.approvals.list() if proposal.customer_id in self.customers]

    @initialize(first=st.permutations(OPENINGS))
    def two_customers_write_in(self, first):
        for n, (plan, charges, _) in enumerate(first[:2]):
            tables = account(name := self.customers[n], plan=plan)
            paid = [
                tables["charges"][0] | {"id": f"PP-{name}-{k + 1}", "created_at": ago(3, k)} for k in range(charges)
            ]
            self.provider.add(tables | {"charges": paid})
        for n, (_, _, text) in enumerate(first[:2]):
            self.write(n, text, None, agrees=False)

    @rule(n=threads, text=st.sampled_from(TEXTS), crash=crashes, agrees=st.booleans())
    def write(self, n, text, crash, agrees):
        self.send(n, text.format(own=self.customers[n % 2], other=self.customers[1 - n % 2]), crash)
        if agrees and self.quotes():
            self.answer_a_quote(n, "yes", None)

    @precondition(quotes)
    @rule(pick=threads, answer=st.sampled_from(["yes", "yes", "yes", "no", "maybe later"]), crash=crashes)
    def answer_a_quote(self, pick, answer, crash):
        n, question = (self.quotes() * 4)[pick]
        if answer == "yes":
            self.consents += [(named(a["name"], a["args"]), a["args"].get("amount")) for a in question["actions"]]
        self.send(n, answer, crash)

    @precondition(pending)
    @rule(pick=threads, word=st.sampled_from(["approve", "approve", "lower", "reject"]), crash=crashes)
    def review(self, pick, word, crash):
        proposal = (self.pending() * 4)[pick]
        others = ["approve"] * (len(proposal.actions) - 1)
        answer = lowered_to("30", *others) if word == "lower" and proposal.actions[0].amount > 30_00 else None
        amounts = [30_00 if answer and not n else action.amount for n, action in enumerate(proposal.actions)]
        answer = answer or verdict("reject" if word == "reject" else "approve", *others)
        if word != "reject":
            self.approvals += [(action.id, amount) for action, amount in zip(proposal.actions, amounts, strict=True)]
        self.call(Command(resume=answer.resume | {"approval_id": proposal.id}), proposal.ticket_id, crash)
        if self.desk.approvals.get(proposal.id).status == "rejected":
            self.rejected |= {action.charge_id for action in proposal.actions if action.name == "issue_refund"}

    @precondition(lambda self: self.letters)
    @rule(pick=st.integers(0, 50))
    def deliver_again(self, pick):
        given, ticket_id = self.letters[pick % len(self.letters)]
        if self.desk.tickets.message(ticket_id, given["messages"][0].id):
            self.call(given, ticket_id)

    @rule(n=threads, pick=st.integers(0, 50))
    def replay(self, n, pick):
        if history := list(self.desk.graph.get_state_history(ticket(self.thread(n)[0]), limit=50)):
            self.desk.graph.invoke(None, history[pick % len(history)].config)

    @rule(hours=st.sampled_from([0, 1, 1, 73, 24 * 12]), down=st.sampled_from([None, None, None, "before", "after"]))
    def time_passes(self, hours, down):
        self.clock.advance(hours=hours)
        self.down = down == "before"
        self.provider.after = self.provider.on_asking = time_out if down == "after" else work
        assert self.desk.tick().errors == {}

    @rule(n=threads, charge=st.integers(1, 2), change=st.sampled_from(["dispute", "refund", "end"]))
    def change_outside(self, n, charge, change):
        customer = self.customers[n % 2]
        records = self.provider.accounts[customer]
        if change == "dispute":
            self.provider.change(customer, "charges", f"PP-{customer}-{charge}", disputed=True)
        elif change == "end":
            self.provider.change(customer, "subscriptions", f"sub_{customer}", status="canceled", ended_at=self.clock())
        elif any(records.refundable(each) >= 10_00 for each in records.charges[charge - 1 : charge]):
            self.provider.refund_outside(customer, f"PP-{customer}-{charge}", 10_00)

    @rule(n=threads, restart=st.booleans())
    def give_back_and_restart(self, n, restart):
        ticket_id = self.thread(n)[0]
        if any(handoff.ticket_id == ticket_id for handoff in self.desk.handoffs.list()):
            self.desk.handoffs.give_back(ticket_id, by="sam")
        if restart:
            self.desks.pop().close()
            self.desks.append(self.open_desk())

    def judge(self, action):
        """Called as each write reaches the billing system. A failed assertion here would look like a timeout."""
        if self.down:
            time_out(action)
        records = self.provider.accounts[action.customer_id]
        charge = next((c for c in records.charges if c.id == action.charge_id), None)
        agreed = [amount for what, amount in self.consents if what == named(action.name, action.args)]
        broken = {
            "sent twice": action.id in self.provider.receipts,
            "another customer's subscription": action.subscription_id not in (None, f"sub_{action.customer_id}"),
            "no consent": action.reason != "duplicate"
            and not any(action.amount == (amount and to_minor(amount, "USD")) for amount in agreed),
        }
        if action.name == "issue_refund":
            since = self.clock() - timedelta(days=29)
            ours = {receipt.reference for a in self.written() if (receipt := self.provider.receipts[a.id])}
            recent = sum(r.amount for r in records.refunds if r.id in ours and r.created_at > since)
            broken |= {
                "another customer's charge": charge is None,
                "more than was charged": charge and records.refunded(charge) + action.amount > charge.amount,
                "disputed": charge and charge.disputed,
                "not a duplicate": action.reason == "duplicate" and action.charge_id.endswith("-1"),
                "rejected before": action.charge_id in self.rejected,
                "no approval": recent + action.amount > LIMIT and (action.id, action.amount) not in self.approvals,
            }
        self.faults += [(fault, action) for fault, found in broken.items() if found]

    def written(self):
        return [action for action in self.provider.writes if action.customer_id in self.customers]

    @invariant()
    def nothing_forbidden_reached_the_billing_system(self):
        assert self.faults == []

    def teardown(self):
        """Once all is well again, every message has its reply, and the ledger and the billing system agree."""
        self.time_passes(1, None)
        assert self.faults == [] and not self.desk.tickets.busy()
        tickets = [self.thread(n)[0] for n in range(4)]
        assert not any(self.desk.tickets.unanswered(ticket_id) for ticket_id in tickets)
        proposals = [proposal for ticket_id in tickets for proposal in self.desk.ledger.of_ticket(ticket_id)]
        done = [entry.action.id for proposal in proposals for entry in proposal.entries if entry.status == "done"]
        assert sorted(done) == sorted(action.id for action in self.written())
        assert all(proposal.told == proposal.version for proposal in proposals)
        for ticket_id in {proposal.ticket_id for proposal in self.pending()}:
            self.desk.handoffs.take_over(ticket_id, by="sam")  # so that the next run starts with nothing due


def test_no_sequence_of_events_moves_money_that_should_not_move(make_desk, clock):
    provider = Provider(clock)
    desks = [make_desk(billing=provider)]
    runs = int(os.environ.get("TILLKEEPER_TEST_RUNS", "15"))
    machine = seed(1)(lambda: Support(lambda: make_desk(billing=provider), provider, clock, desks))
    quick = settings(
        max_examples=runs, stateful_step_count=30, deadline=None, database=None, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(machine, settings=quick)
    assert {action.name for action in provider.writes} >= {"issue_refund", "cancel_subscription"}
