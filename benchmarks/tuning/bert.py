"""A published BERT encoder in PyTorch. Its weights stay fixed, and each dense layer gains a thin pair of matrices.

The transformers library would do, but it needs an older `tokenizers` than the desk does.
"""

import json

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional as f
from torch.nn.utils.rnn import pad_sequence

from tillkeeper.models.runtime import TOKENIZER, download

RANK, SCALE, DROPOUT, MOST_PIECES = 16, 2.0, 0.1, 96


class Bert(nn.Module):
    def __init__(self, model: str) -> None:
        super().__init__()
        self.shape = json.loads(download(model, "config.json").read_bytes())
        self.width = self.shape["hidden_size"]
        self.fixed = load_file(download(model, "model.safetensors"))
        words = Tokenizer.from_file(download(model, TOKENIZER))
        words.padding = words.truncation = None
        self.words = words.compile()
        matrices = {
            name.removesuffix(".weight"): matrix
            for name, matrix in self.fixed.items()
            if name.startswith("encoder") and matrix.dim() == 2
        }
        self.fixed |= {f"{name}.weight": matrix.bfloat16() for name, matrix in matrices.items()}
        self.thin = {
            name: nn.Sequential(nn.Linear(matrix.shape[1], RANK, False), nn.Linear(RANK, len(matrix), False))
            for name, matrix in matrices.items()
        }
        self.learned = nn.ModuleList(self.thin.values())
        for _, up in self.learned:
            nn.init.zeros_(up.weight)

    @torch.autocast("cpu", torch.bfloat16)
    def forward(self, sentences: list[str]) -> list[torch.Tensor]:
        """For each sentence, one row for each of its word pieces."""
        pieces = [torch.tensor(self.words.encode(sentence).ids[:MOST_PIECES]) for sentence in sentences]
        ids = pad_sequence(pieces, batch_first=True)
        real = torch.arange(ids.shape[1]) < torch.tensor(list(map(len, pieces)))[:, None]
        word, place, side = (
            self.fixed[f"embeddings.{x}_embeddings.weight"] for x in ("word", "position", "token_type")
        )
        states = self._drop(self._normalised(word[ids] + place[: ids.shape[1]] + side[0], "embeddings"))
        for number in range(self.shape["num_hidden_layers"]):
            states = self._layer(states, real, f"encoder.layer.{number}")
        return list(states[real].float().split(list(map(len, pieces))))

    def changes(self) -> dict[str, torch.Tensor]:
        return {
            f"{name}.{part}": matrix.detach().half()
            for name, (down, up) in self.thin.items()
            for part, matrix in (("down", SCALE * down.weight), ("up", up.weight))
        }

    def _layer(self, states: torch.Tensor, real: torch.Tensor, layer: str) -> torch.Tensor:
        parts = (self._dense(states, f"{layer}.attention.self.{part}") for part in ("query", "key", "value"))
        heads = (part.unflatten(2, (self.shape["num_attention_heads"], -1)).transpose(1, 2) for part in parts)
        attended = f.scaled_dot_product_attention(*heads, attn_mask=real[:, None, None]).transpose(1, 2).flatten(2)
        states = self._added(attended, states, f"{layer}.attention.output")
        return self._added(f.gelu(self._dense(states, f"{layer}.intermediate.dense")), states, f"{layer}.output")

    def _added(self, change: torch.Tensor, states: torch.Tensor, name: str) -> torch.Tensor:
        return self._normalised(self._drop(self._dense(change, f"{name}.dense")) + states, name)

    def _dense(self, states: torch.Tensor, name: str) -> torch.Tensor:
        fixed = f.linear(states, self.fixed[f"{name}.weight"], self.fixed[f"{name}.bias"])
        return fixed.add(self.thin[name](states), alpha=SCALE)

    def _normalised(self, states: torch.Tensor, name: str) -> torch.Tensor:
        scale, bias = (self.fixed[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return f.layer_norm(states, [self.width], scale, bias, 1e-12)

    def _drop(self, states: torch.Tensor) -> torch.Tensor:
        return f.dropout(states, DROPOUT, self.training)
