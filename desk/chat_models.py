"""From the `chat_model` option and the settings to tiers. Nothing is called that neither of them names."""

import json
import os
from collections.abc import Mapping
from functools import partial
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tillkeeper.chat_settings import ChatSetting, ChatSettings, EndpointSettings, TierSettings
from tillkeeper.domain.errors import InvalidInput
from tillkeeper.models.chat.endpoints import OPENAI, OPENAI_KEY, Endpoint
from tillkeeper.models.chat.tier import Tier
from tillkeeper.models.chat.tiers import Budget, Chat
from tillkeeper.settings import Settings

TIERS = ("cheap", "strong")


def open_chat(option: Any, settings: Settings) -> Chat | None:
    """`option` is a LangChain chat model, two of them, a model's name, the settings as a dict, or False for none."""
    chosen = _checked(option) if isinstance(option, str | Mapping) else settings.chat_model or ChatSettings()
    if models := _objects(option):
        native = chosen.protocol == "native"
        tiers = [
            Tier(name, partial(_itself, model), chosen.timeout_seconds, native=native)
            for name, model in zip(TIERS, models, strict=False)
        ]
    elif chosen.model and option is not False:
        tiers = [_tier(name, tier) for name, tier in zip(TIERS, (chosen, _strong(chosen)), strict=True) if tier]
    else:
        return None
    return Chat(tiers, Budget(**dict(settings.investigation)), chosen.answers == "always")


def endpoint(settings: EndpointSettings) -> Endpoint:
    return Endpoint(settings.model, settings.base_url or OPENAI, settings.api_key_env, settings.timeout_seconds)


def as_toml(option: Any) -> str:
    """What `Desk.create` writes. An object that settings cannot describe must be passed at each opening."""
    if isinstance(option, str | Mapping):
        cheap = _checked(option).model_dump(exclude_unset=True, exclude_none=True)
        tables = [cheap, *filter(None, [cheap.pop("strong", None)])]
    elif not all(tables := [_described(model) for model in _objects(option)]):
        return "\n# This workspace was created with a chat model object: pass it as chat_model whenever you open it.\n"
    return "".join(
        f"\n[{header}]\n" + "".join(f"{name} = {json.dumps(v, ensure_ascii=False)}\n" for name, v in table.items())
        for header, table in zip(("chat_model", "chat_model.strong"), tables, strict=False)
    )


def _objects(option: Any) -> list[Any]:
    if option is None or option is False or isinstance(option, str | Mapping):
        return []
    models = list(option) if isinstance(option, list | tuple) else [option]
    if not 0 < len(models) <= len(TIERS) or any(isinstance(m, type) or not hasattr(m, "invoke") for m in models):
        raise InvalidInput("chat_model must be a LangChain chat model, a list of a cheap and a strong one, or a name")
    return models


def _itself(model: Any) -> Any:
    return model


def _checked(option: Any) -> ChatSettings:
    try:
        return TypeAdapter[ChatSettings](ChatSetting).validate_python(option)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInput(f"{'.'.join(map(str, ['chat_model', *fault['loc']]))}: {fault['msg']}") from None


def _strong(cheap: ChatSettings) -> TierSettings | None:
    """It is on the cheap model's server unless it names its own."""
    if cheap.strong is None or cheap.strong.base_url:
        return cheap.strong
    return cheap.model_copy(update=cheap.strong.model_dump(exclude_unset=True))


def _tier(name: str, settings: TierSettings) -> Tier:
    load = partial(endpoint(settings).chat_model, settings.max_tokens)
    return Tier(name, load, settings.timeout_seconds, native=settings.protocol == "native")


def _described(model: Any) -> dict[str, Any]:
    if type(model).__name__ != "ChatOpenAI" or model.root_client is None:
        return {}
    table = {"model": model.model_name, "base_url": str(model.root_client.base_url).rstrip("/")}
    if model.root_client.api_key == os.environ.get(OPENAI_KEY):
        table["api_key_env"] = OPENAI_KEY
    try:
        return TierSettings.model_validate(table).model_dump(exclude_unset=True)
    except ValidationError:  # its URL holds a secret
        return {}
