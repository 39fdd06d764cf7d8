"""The HTTP API and the reviewers' inbox."""

from tillkeeper.domain.errors import TillkeeperError

try:
    from tillkeeper.apps.server.app import create_app
    from tillkeeper.apps.server.running import serve
    from tillkeeper.apps.server.service import Post
except ModuleNotFoundError as error:
    raise TillkeeperError(f'the server needs {error.name}: run pip install ".[serve]" in the clone') from error

__all__ = ["Post", "create_app", "serve"]
