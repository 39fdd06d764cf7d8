"""Past decisions, made again under a draft policy. Nothing is written."""

from tillkeeper.apps.backtest.report import Backtest, Flip
from tillkeeper.apps.backtest.run import backtest

__all__ = ["Backtest", "Flip", "backtest"]
