"""A handbook's rules, applied to facts. Every rule for the request is weighed; search plays no part."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import date
from hashlib import sha256

from tillkeeper.domain.decisions import Citation, Finding, Outcome, Review, RuleRef, actions_of
from tillkeeper.domain.documents import Document, Handbook
from tillkeeper.domain.errors import PolicyError, did_you_mean
from tillkeeper.domain.expressions import Language, Unknown
from tillkeeper.domain.facts import FACTS, FROM_HISTORY, OWNERS, TYPES, Facts, shown
from tillkeeper.domain.planning import plan_actions
from tillkeeper.domain.requests import ABOUT_A_CHARGE
from tillkeeper.domain.rule_syntax import PLACEHOLDER, parse_rule
from tillkeeper.domain.rules import Mode, Rule

OwnActions = Mapping[str, Mapping[str, str]]  # a user's write tools: each argument's type
NO_RULE = "No rule covers this request."
OUTCOMES: dict[str, Outcome] = {"do": "act", "decline": "decline", "explain": "explain", "hand_off": "hand_off"}


class Rulebook:
    """`problems` lists whatever could not be read. A rulebook that has any must not move money by itself."""

    def __init__(self, handbook: Handbook, own_actions: OwnActions | None = None, default_mode: Mode = "auto") -> None:
        self.handbook, self.default_mode = handbook, default_mode
        self.problems = list(handbook.problems)
        self.declared = self._declared_facts()
        arguments = {f"args.{name}": kind for args in (own_actions or {}).values() for name, kind in args.items()}
        self.language = Language(FACTS | self.declared | arguments)
        self.rules = list(self._read_rules(own_actions or {}))
        self.wordings = {sha256(rule.wording.encode()).hexdigest()[:16]: rule.wording for rule in self.rules}
        digests = {wording: digest for digest, wording in self.wordings.items()}
        self._refs = {
            rule.place: RuleRef(
                rule.document.name, rule.document.version, rule.section.id, rule.place, digests[rule.wording]
            )
            for rule in self.rules
        }
        self._ranked: dict[str, list[Rule]] = {}
        for rule in sorted(self.rules, key=lambda rule: -rule.priority):
            for kind in set(rule.requests):
                self._ranked.setdefault(kind, []).append(rule)
        self._all_charges = {rule.place for rule in self.rules if rule.all_charges}
        self.needs_history = bool(self._all_charges) or any(
            each.facts & FROM_HISTORY for rule in self.rules for each in rule.expressions
        )

    @property
    def has_sample_rules(self) -> bool:
        return any(rule.document.sample for rule in self.rules)

    def for_request(self, kind: str) -> Sequence[Rule]:
        """The highest priority first."""
        return self._ranked.get(kind, ())

    def takes_all_charges(self, finding: Finding) -> bool:
        return finding.outcome == "act" and finding.rule is not None and finding.rule.place in self._all_charges

    def weigh(self, facts: Facts) -> Iterator[tuple[Rule, bool | Unknown]]:
        """Each rule in force for this request, the highest priority first, and whether it holds."""
        on = policy_day(facts)
        rules = (rule for rule in self.for_request(facts["request.kind"]) if rule.document.in_force(on))
        return ((rule, _holds(rule, facts)) for rule in rules)

    def judge(self, facts: Facts) -> Finding:
        winner: Rule | None = None
        rivals = []
        for rule, holds in self.weigh(facts):
            if winner and rule.priority < winner.priority:
                break
            if holds is True and winner is None:
                winner = rule
            elif holds is not False:
                rivals.append((rule, holds))
        for rule, holds in rivals:
            if winner and rule.outcome == winner.outcome:
                continue
            doubt = f"conflicts with {winner.place}" if winner and holds is True else f"cannot be judged: {holds}"
            return Finding("hand_off", facts, f"The rule at {rule.place} ({rule.section.id}) {doubt}.")
        if winner is None:
            return Finding("hand_off", facts, NO_RULE)
        try:
            return self._finding(winner, facts)
        except Unknown as error:
            reason = f"The rule at {winner.place} ({winner.section.id}) cannot be carried out: {error}."
            return Finding("hand_off", facts, reason, self._refs[winner.place])

    def review(self, findings: Sequence[Finding], today: date) -> Review | None:
        """What today's approval rules ask of these findings. A rule that cannot be judged asks for a person."""
        actions = actions_of(findings)

        def total(name: str) -> int:
            return sum(action.amount or 0 for action in actions if action.name == name)

        whole = {
            "customer.refunds": findings[0].facts["customer.refunds"],  # a later finding's include this proposal's
            "proposal.actions": [action.name for action in actions],
            "proposal.refund": total("issue_refund"),
            "proposal.credit": total("credit_account"),
            "proposal.invoice": total("change_plan"),
        }
        cases = [finding.facts | whole for finding in findings]
        mixed = len({action.currency for action in actions if action.amount}) > 1
        rules = [
            rule
            for rule in self.rules
            if rule.kind == "require_approval" and rule.document.in_force(today)
            if any(_holds(rule, facts) is not False and (mixed or not _within_limit(rule, facts)) for facts in cases)
        ]
        if not rules:
            return None
        return Review(
            reasons=[rule.text for rule in rules],
            approvers=max(rule.approvers for rule in rules),
            lapse_hours=min((rule.lapse_hours for rule in rules if rule.lapse_hours), default=None),
            rules=[self._refs[rule.place] for rule in rules],
        )

    def notes(self, topic: str, facts: Facts, today: date) -> Iterator[tuple[str, Citation]]:
        """What the handbook wants customers told whenever a reply touches the topic."""
        for rule in self.rules:
            public = topic in rule.about and rule.document.in_force(today) and not rule.document.staff_only
            if public and _holds(rule, facts) is True:
                with suppress(Unknown):
                    yield self._fill(rule.text, facts), _citation(rule.document, rule.section.id)

    def _finding(self, rule: Rule, facts: Facts) -> Finding:
        told = rule.text if rule.kind in ("decline", "explain") else rule.say
        public = not rule.document.staff_only
        return Finding(
            outcome=OUTCOMES[rule.kind],
            facts=facts,
            reason=self._fill(rule.text, facts) or f"Allowed by {rule.section.id}.",
            rule=self._refs[rule.place],
            actions=plan_actions(rule.steps, facts) if rule.steps else (),
            confirm=rule.confirm,
            mode=rule.mode or self.default_mode,
            say=self._fill(told, facts) if public else "",
            citations=self._citations(rule, policy_day(facts)) if public else (),
        )

    def _citations(self, rule: Rule, on: date) -> list[Citation]:
        others = [
            _citation(document, section.id)
            for document in (self.handbook.documents if rule.cite else ())
            if document.in_force(on) and not document.staff_only
            for section in document.sections
            if section.id in rule.cite
        ]
        return [_citation(rule.document, rule.section.id), *others]

    def _fill(self, sentence: str, facts: Facts) -> str:
        try:
            return PLACEHOLDER.sub(lambda found: shown(found[1], facts, self.language.facts), sentence)
        except KeyError as error:
            raise Unknown(f"{error.args[0]} is unknown") from None

    def _declared_facts(self) -> dict[str, str]:
        declared: dict[str, str] = {}
        for document in self.handbook.documents:
            for name, kind in document.facts.items():
                owner, _, column = name.partition(".")
                if owner not in OWNERS or not column.isidentifier() or name in FACTS:
                    fault = f'must be new, and named like "subscription.last_used", on one of {", ".join(OWNERS)}'
                elif kind not in TYPES:
                    fault = f'has the unknown type "{kind}" (choose from {", ".join(TYPES)})'
                elif declared.setdefault(name, kind) != kind:
                    fault = f"is declared elsewhere as {declared[name]}"
                else:
                    continue
                self.problems.append(f'{document.path}:1: the fact "{name}" {fault}')
        return declared

    def _read_rules(self, own_actions: OwnActions) -> Iterator[Rule]:
        sections = {section.id for document in self.handbook.documents for section in document.sections}
        for document in self.handbook.documents:
            for block in document.rules:
                try:
                    rule = parse_rule(block, document, self.language, own_actions)
                except PolicyError as error:
                    self.problems.append(str(error))
                    continue
                for missing in sorted(set(rule.cite) - sections):
                    self.problems.append(f'{rule.place}: unknown section "{missing}"{did_you_mean(missing, sections)}')
                yield rule


def policy_day(facts: Facts) -> date:
    """A charge is judged by the policy of the day on which it was made; anything else, of the day of asking."""
    by_charge = facts["request.kind"] in ABOUT_A_CHARGE and "charge.date" in facts
    return date.fromisoformat(facts["charge.date" if by_charge else "request.date"])


def _holds(rule: Rule, facts: Facts) -> bool | Unknown:
    covered = rule.document.covers(facts.get("customer.tier"), facts.get("customer.region"))
    try:
        if covered is False or (rule.when and not rule.when.value(facts)):
            return False
    except Unknown as error:
        return error
    return covered or Unknown("the customer's tier or region is unknown")


def _within_limit(rule: Rule, facts: Facts) -> bool:
    limit = rule.over.get(facts.get("request.currency", ""))
    try:
        return rule.amount is not None and limit is not None and rule.amount.value(facts) <= limit
    except Unknown:
        return False


def _citation(document: Document, section: str) -> Citation:
    return {"document": document.name, "version": document.version, "section": section}
