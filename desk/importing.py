"""What an import takes from the desk, whether its rows come from Python or from files."""

from typing import Any

from tillkeeper.nodes.parts import Parts


def import_options(parts: Parts) -> dict[str, Any]:
    """Keywords for `import_tables` and `import_files`."""
    return {"sandbox": not parts.gate.till.manual, "facts": parts.policy.rulebook.declared}
