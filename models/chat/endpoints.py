"""OpenAI-compatible servers. langchain-openai is imported when one is first called, and never otherwise."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tillkeeper.domain.errors import ModelUnavailable

OPENAI = "https://api.openai.com/v1"
OPENAI_KEY = "OPENAI_API_KEY"


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str = OPENAI
    api_key_env: str | None = None
    timeout_seconds: float = 20.0

    def chat_model(self, max_tokens: int) -> Any:
        connection = self.connection()
        from langchain_openai import ChatOpenAI

        return ChatOpenAI(**connection, max_completion_tokens=max_tokens, use_responses_api=False)

    def connection(self) -> dict[str, Any]:
        """OpenAI's key goes to OpenAI alone, unless the settings name it for another server."""
        variable = self.api_key_env or (OPENAI_KEY if self.base_url.rstrip("/") == OPENAI else None)
        key = os.environ.get(variable, "").strip() if variable else "none"
        if not key:
            raise ModelUnavailable(f'The model "{self.model}" is not used: put its key in {variable}.')
        address = {"model": self.model, "base_url": self.base_url, "api_key": key}
        return address | {"timeout": self.timeout_seconds, "max_retries": 0}


class RemoteEncoder:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.name = f"{endpoint.model}@{endpoint.base_url}"

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        client = self._client
        try:
            rows = np.array(client.embed_documents(list(texts) or ["."]), np.float32)
            lengths = np.linalg.norm(rows, axis=1, keepdims=True)
            if len(rows) != max(1, len(texts)) or not (np.isfinite(lengths) & (lengths > 0)).all():
                raise ValueError("not one vector for each text")
        except Exception as error:  # the client's, its HTTP library's, and whatever a wrong answer causes
            raise ModelUnavailable(f"The embeddings of {self.name} failed ({type(error).__name__}).") from error
        unit: NDArray[np.float32] = rows / lengths
        return unit[: len(texts)]

    @cached_property
    def _client(self) -> Any:
        connection = self._endpoint.connection()
        from langchain_openai import OpenAIEmbeddings

        # With the length check on, it downloads a tokenizer and sends token ids, which other servers cannot read.
        return OpenAIEmbeddings(**connection, check_embedding_ctx_length=False, chunk_size=64)
