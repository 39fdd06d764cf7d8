"""`tillkeeper.toml`. Keys and passwords never stand in it: they come from the environment."""

import tomllib
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal

from babel.numbers import is_currency
from pydantic import AfterValidator, Field, HttpUrl, ValidationError

from tillkeeper.chat_settings import ChatSetting, EndpointSettings, InvestigationSettings, Section
from tillkeeper.domain.errors import InvalidInput, NotFound
from tillkeeper.domain.money import to_minor
from tillkeeper.domain.rules import Mode
from tillkeeper.stores.postgres_url import without_password

FILE = "tillkeeper.toml"


def _minor(amounts: dict[str, Decimal]) -> dict[str, int]:
    if unknown := [currency for currency in amounts if not is_currency(currency)]:
        raise ValueError(f'"{unknown[0]}" is not a currency code such as USD')
    return {currency: to_minor(amount, currency) for currency, amount in amounts.items()}


def _address(url: str) -> str:
    return str(HttpUrl(url))


Amounts = Annotated[dict[str, Annotated[Decimal, Field(ge=0)]], AfterValidator(_minor)]  # read as minor units


def _no_password(url: str) -> str:
    if url and without_password(url) != url:
        raise ValueError("leave the password out of the URL, and give it in PGPASSWORD or ~/.pgpass")
    return url


class ControlSettings(Section):
    default_mode: Mode = "auto"
    lapse_hours: int = Field(default=48, ge=1, le=100_000)
    daily_refund_cap: Amounts | None = None
    reviewer_limits: dict[str, Amounts] = Field(default_factory=dict)


class ServerSettings(Section):
    requests_a_minute: int = Field(default=12_000, ge=1)  # for each credential
    messages_a_minute: int = Field(default=30, ge=1)  # for each customer
    price_per_million_tokens: Decimal | None = Field(default=None, ge=0)  # in US dollars, for the overview


class Settings(Section):
    billing: Literal["manual", "sandbox", "stripe", "own"] = "manual"
    database: Annotated[str, AfterValidator(_no_password)] | None = None
    encoder: str | None = None
    tools: str | None = None
    webhook: Annotated[str, AfterValidator(_address)] | None = None
    chat_model: ChatSetting | None = None
    embeddings: EndpointSettings | None = None
    investigation: InvestigationSettings = Field(default_factory=InvestigationSettings)
    controls: ControlSettings = Field(default_factory=ControlSettings)
    server: ServerSettings = Field(default_factory=ServerSettings)


def read_settings(folder: Path) -> Settings:
    path = folder / FILE
    try:
        return Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig"), parse_float=Decimal))
    except (FileNotFoundError, NotADirectoryError):
        raise NotFound(f"{folder} is not a workspace: it has no {FILE}. Make one with `tillkeeper init DIR`") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InvalidInput(f"{path}: {error}: it must be TOML, saved as UTF-8") from None
    except ValidationError as error:
        fault = error.errors()[0]
        cause = "there is no such setting" if fault["type"] == "extra_forbidden" else fault["msg"]
        raise InvalidInput(f"{path}: {'.'.join(map(str, fault['loc']))}: {cause}") from None
