"""Fine-tunes the classifier's encoder on the built-in examples, and writes the changes to models/tuning.safetensors.

    python benchmarks/tuning/tune.py      (needs the "tuning" extra, and about 22 minutes on two cores)

Only low-rank changes to the layers' matrices are learned, so the file is small. A second loss keeps each sentence's
mean vector near the original, because teaching compares meanings by it.
"""

import random

import torch
from bert import Bert
from safetensors.torch import save
from torch import nn
from torch.nn import functional as f
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from tillkeeper.domain.examples import INTENT_LABELS
from tillkeeper.models import curriculum
from tillkeeper.models.network import HIDDEN
from tillkeeper.models.training import ANSWERS, built_in_examples
from tillkeeper.models.tuned_encoder import BASE, CHANGES
from tillkeeper.models.wording import for_encoder, plain_sentences

EPOCHS, BATCH, RATE, WARM_UP = 5, 32, 1.5e-3, 80
KEEP_MEANING, SMOOTHING = 2.0, 0.03
LABELS = INTENT_LABELS, curriculum.ANSWER_LABELS


class Head(nn.Module):
    """As models/network.py has it. It is thrown away: each machine trains its own, on the latest examples."""

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.detect, self.decide = nn.Linear(width, HIDDEN), nn.Linear(HIDDEN + width, labels)
        self.drop = nn.Dropout(0.15)

    def forward(self, messages: list[torch.Tensor]) -> torch.Tensor:
        states = pad_sequence(messages, batch_first=True)
        padding = ~states.any(dim=2, keepdim=True)
        strongest = self.detect(self.drop(states)).masked_fill(padding, -1e4).amax(dim=1).relu()
        return self.decide(self.drop(torch.hstack([strongest, states.sum(dim=1) / (~padding).sum(dim=1)])))


def exercises() -> list[list[tuple[list[str], torch.Tensor]]]:
    """For each of the two tasks, the examples' sentences and true distributions."""
    tasks = built_in_examples(), curriculum.with_asides(built_in_examples(ANSWERS))
    return [
        [
            (list(map(for_encoder, sentences)), torch.tensor([(x in each.labels) / len(each.labels) for x in labels]))
            for each in examples
            if (sentences := plain_sentences(each.text))
        ]
        for labels, examples in zip(LABELS, tasks, strict=True)
    ]


def one_epoch(tasks: list[list]) -> list[tuple[int, list]]:
    """Messages of like length share a batch, so that little of it is padding."""
    batches = []
    for task, own in enumerate(tasks):
        ordered = sorted(own, key=lambda each: max(map(len, each[0])) * random.uniform(1, 1.3))
        batches += [(task, ordered[start : start + BATCH]) for start in range(0, len(ordered), BATCH)]
    return random.sample(batches, len(batches))


def tune(tasks: list[list]) -> dict[str, torch.Tensor]:
    encode = Bert(BASE).eval()
    texts = sorted({sentence for own in tasks for sentences, _ in own for sentence in sentences}, key=len)
    with torch.no_grad():
        chunks = (encode(texts[start : start + 64]) for start in range(0, len(texts), 64))
        meanings = dict(zip(texts, (states.mean(dim=0) for chunk in chunks for states in chunk), strict=True))
    heads = nn.ModuleList(Head(encode.width, len(labels)) for labels in LABELS)
    learned = [*encode.train().parameters(), *heads.parameters()]
    plan = [batch for _ in range(EPOCHS) for batch in one_epoch(tasks)]
    optimiser = torch.optim.AdamW(learned, RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / WARM_UP, 1 - step / len(plan))
    )
    for task, batch in tqdm(plan, mininterval=10):
        sentences = [sentence for own, _ in batch for sentence in own]
        states = encode(sentences)
        following = iter(states)
        logits = heads[task]([torch.cat([next(following) for _ in own]) for own, _ in batch])
        loss = f.cross_entropy(logits, torch.stack([target for _, target in batch]), label_smoothing=SMOOTHING)
        means = torch.stack([each.mean(dim=0) for each in states])
        drift = 1 - f.cosine_similarity(means, torch.stack([meanings[sentence] for sentence in sentences])).mean()
        (loss + KEEP_MEANING * drift).backward()
        nn.utils.clip_grad_norm_(learned, 1)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
    return encode.changes()


if __name__ == "__main__":
    random.seed(0)
    torch.manual_seed(0)
    CHANGES.write_bytes(save(tune(exercises())))
