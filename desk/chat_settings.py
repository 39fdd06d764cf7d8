"""The settings of chat models, investigations and remote embeddings."""

import re
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError('it must be a URL such as "http://127.0.0.1:8080/v1"')
    if "@" in parts.netloc or parts.query:
        raise ValueError("leave any key or password out of the URL, and name its variable in api_key_env")
    return url


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", name):
        raise ValueError("it must be the name of an environment variable, such as MODEL_KEY, and not the key itself")
    return name


class Section(BaseModel):
    """A table of `tillkeeper.toml`."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class EndpointSettings(Section):
    model: str = Field(min_length=1)
    base_url: Annotated[str, AfterValidator(_address)] | None = None
    api_key_env: Annotated[str, AfterValidator(_variable)] | None = None
    timeout_seconds: float = Field(default=20, gt=0, le=3600)


class TierSettings(EndpointSettings):
    max_tokens: int = Field(default=2000, ge=16)  # of one answer
    protocol: Literal["native", "text"] = "native"


def _named(value: object) -> object:
    return {"model": value} if isinstance(value, str) else value


class ChatSettings(TierSettings):
    model: str = ""  # none when the model is passed as an object
    strong: Annotated[TierSettings | None, BeforeValidator(_named)] = None
    answers: Literal["when_unsure", "always"] = "when_unsure"

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        if not self.model and (self.base_url or self.api_key_env or self.strong):
            raise ValueError('name the model, as in model = "gpt-4.1-mini"')
        return self


ChatSetting = Annotated[ChatSettings, BeforeValidator(_named)]


class InvestigationSettings(Section):
    steps: int = Field(default=8, ge=1, le=100)
    tokens: int = Field(default=30_000, ge=1)
    seconds: float = Field(default=60, gt=0, le=3600)
