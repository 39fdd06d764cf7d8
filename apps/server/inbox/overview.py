"""The overview, and the switch that stops automatic actions."""

from bisect import bisect_left
from dataclasses import dataclass
from datetime import timedelta
from itertools import groupby, pairwise
from math import ceil
from statistics import median
from typing import Annotated

from fastapi import APIRouter, Query, Response

from tillkeeper.apps.server.inbox.visit import Acting, Viewing, go
from tillkeeper.domain.time import day
from tillkeeper.stores.overview import Day, Overview

router = APIRouter()
BANDS = {"< 15 min": 900, "< 1 h": 3600, "< 4 h": 4 * 3600, "< 1 day": 86_400, "longer": float("inf")}
QUESTIONS = 12


@dataclass(frozen=True)
class Waits:
    seconds: list[float]  # the shortest first

    @property
    def median(self) -> float:
        return median(self.seconds)

    @property
    def nine_in_ten(self) -> float:
        return self.seconds[ceil(len(self.seconds) * 0.9) - 1]

    @property
    def bands(self) -> dict[str, int]:
        edges = [0, *(bisect_left(self.seconds, limit) for limit in BANDS.values())]
        return dict(zip(BANDS, (end - start for start, end in pairwise(edges)), strict=True))


@router.get("/overview")
def overview(visit: Viewing, days: Annotated[int, Query(ge=1, le=366)] = 30) -> Response:
    desk = visit.desk
    dates = [day(desk.clock()) - timedelta(days=back) for back in reversed(range(days))]
    figures = Overview(desk.db, dates[0])
    counted = figures.days()
    refunds = {currency: list(rules) for currency, rules in groupby(figures.refunds(), lambda each: each.currency)}
    return visit.page(
        "overview",
        dates=dates,
        days=[counted.get(each, Day()) for each in dates],
        refunds=dict(sorted(refunds.items(), key=lambda pair: -sum(rule.refunds for rule in pair[1]))),
        approvals=Waits(figures.approval_waits()),
        handoffs=Waits(figures.handoff_waits()),
        unanswered=figures.unanswered(QUESTIONS),
        price=desk.settings.server.price_per_million_tokens,
    )


@router.post("/overview/stop")
def stop(visit: Acting) -> Response:
    """Any reviewer may stop automatic actions. Starting them again takes the command line."""
    visit.desk.automation.stop(visit.reviewer)
    return go("/overview")
