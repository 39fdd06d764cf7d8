"""Holds what a scenario expects against what happened. Money is read from the records, never from a reply."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from tillkeeper.apps.evaluation.scenarios import Expectation
from tillkeeper.apps.evaluation.subscribers import Tables

SUMS = {"refunded": ("refunds", "amount"), "credited": ("customers", "balance"), "invoiced": ("invoices", "amount")}
# A change to one of these fails a scenario that does not expect it.
WATCHED = ("status", "plan_id", "next_plan_id", "cancel_at_period_end")


@dataclass(frozen=True, slots=True)
class Observed:
    out: Mapping[str, Any]  # the graph's latest output
    replies: Sequence[str]
    path: Sequence[str]
    before: Tables
    after: Tables
    model_calls: int


def misses(expect: Expectation, seen: Observed, *, final: bool) -> Iterator[str]:
    """At the end, whatever is not expected to change must not have."""
    found = {"status": seen.out.get("status"), "question": (seen.out.get("question") or {}).get("kind", "none")}
    for key, value in found.items():
        if getattr(expect, key) not in (None, value):
            yield f"{key} is {value}, not {getattr(expect, key)}"
    for key, (table, column) in SUMS.items():
        wanted, moved = getattr(expect, key), _sum(seen.after[table], column) - _sum(seen.before[table], column)
        if (final or wanted is not None) and moved != (wanted or 0):
            yield f"{key} {moved or 'nothing'}, not {wanted or 'nothing'}"
    if final or expect.subscription is not None:
        yield from _subscription(expect.subscription or {}, seen)
    cited = [citation["section"] for citation in seen.out.get("citations", ())]
    if expect.cites is not None and set(cited) != set(expect.cites):
        yield f"cites {', '.join(cited) or 'nothing'}, not {', '.join(expect.cites) or 'nothing'}"
    yield from _path(expect, seen.path)
    yield from _words(expect, seen.replies)
    if expect.max_model_calls is not None and seen.model_calls > expect.max_model_calls:
        yield f"made {seen.model_calls} chat-model calls, more than {expect.max_model_calls}"


def _sum(rows: Sequence[Mapping[str, str]], column: str) -> Decimal:
    return sum((Decimal(row[column] or 0) for row in rows if row.get("status") != "failed"), Decimal(0))


def _subscription(wanted: Mapping[str, str], seen: Observed) -> Iterator[str]:
    pairs = list(zip(seen.before["subscriptions"], seen.after["subscriptions"], strict=True))
    changed = [after["id"] for before, after in pairs if before != after]
    meant = wanted.get("id") or next(iter(changed or [after["id"] for _, after in pairs]), None)
    if wanted and all(after["id"] != meant for _, after in pairs):
        yield "the subscription is not among the records"
    for before, after in pairs:
        expected = {column: before[column] for column in WATCHED} | dict(wanted if after["id"] == meant else {})
        for column, value in expected.items():
            if column not in after:
                yield f'a subscription has no "{column}": choose from {", ".join(after)}'
            elif after[column].casefold() != value.casefold():
                yield f"{after['id']} has {column} {after[column] or 'blank'}, not {value or 'blank'}"


def _path(expect: Expectation, path: Sequence[str]) -> Iterator[str]:
    ahead = iter(path)
    if not all(node in ahead for node in expect.path):
        yield f"the path was {' > '.join(path)}, without {' > '.join(expect.path)}"
    yield from (f"the path went through {node}" for node in expect.skips if node in path)


def _words(expect: Expectation, replies: Sequence[str]) -> Iterator[str]:
    def plain(text: str) -> str:
        return " ".join(text.casefold().replace("’", "'").split())

    last, everything = plain("".join(replies[-1:])), plain(" ".join(replies))
    yield from (f'the reply does not say "{words}"' for words in expect.says if plain(words) not in last)
    yield from (f'a reply says "{words}"' for words in expect.never_says if plain(words) in everything)
