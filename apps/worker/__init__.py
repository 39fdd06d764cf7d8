"""Workers on PostgreSQL: `Queue` takes customers' messages, and `work` answers them."""

from tillkeeper.apps.worker.queue import Queue
from tillkeeper.apps.worker.running import work

__all__ = ["Queue", "work"]
