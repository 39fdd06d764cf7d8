"""The names of the people whom the audit holds responsible."""

from tillkeeper.domain.errors import InvalidInput

MAX_NAME = 200
MAX_PART = 80  # a credential's name, or a help desk's name for its agent: "PART (via PART)" must be a name too


def staff_name(name: object, field: str = "by", longest: int = MAX_NAME) -> str:
    if not isinstance(name, str) or not name.strip() or len(name) > longest or not name.isprintable():
        raise InvalidInput(f'"{field}" must name the person responsible, in up to {longest} characters')
    return name.strip()
