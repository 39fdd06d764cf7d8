"""How well, and how fast, the local classifier reads messages that it was not trained on.

    python benchmarks/understanding.py             the held-out messages: figures only
    python benchmarks/understanding.py --tuning    the tuning messages, with each mistake

Both sets are model-written and model-labelled. Never read or tune on the held-out files.
"""

import argparse
import random
import statistics
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from tillkeeper.domain.examples import Example, parse_examples
from tillkeeper.models.classifier import Classifier
from tillkeeper.models.encoder import LocalEncoder
from tillkeeper.models.intents import family
from tillkeeper.models.reservations import actions_named
from tillkeeper.models.tuned_encoder import TunedEncoder

MESSAGES = Path(__file__).parent / "messages"
PLANS = ["Solo", "Studio", "Agency"]
QUOTE = "I can do that for $24.50 (TX-40417) on 9 April. Shall I go ahead?"
VALUES = {
    "plan": "Studio",
    "plan2": "Agency",
    "amount": "$24.50",
    "date": "9 April",
    "id": "TX-40417",
    "name": "Customer",
    "company": "Example Ltd",
}


def load(name: str, consent: bool) -> list[Example]:
    paths = [path for path in sorted(MESSAGES.glob(f"{name}*.txt")) if ("consent" in path.name) == consent]
    examples = [example for path in paths for example in parse_examples(path.read_text("utf-8"), path)]
    return [Example(example.text.format_map(VALUES), example.labels) for example in examples]


def score_intents(classifier: Classifier, examples: list[Example], show: bool) -> None:
    outcomes: Counter[str] = Counter()
    sure = []
    for example in examples:
        found = classifier.read(example.text, PLANS)
        got, wanted = set(found["intents"]), set(example.labels)
        families, wanted_families = set(map(family, got)), set(map(family, wanted))
        if got == wanted:
            outcome = "exact"
        elif families == wanted_families:
            outcome = "same handling"
        elif got == {"unclear"}:
            outcome = "unsure"
        elif families < wanted_families:
            outcome = "missed a second request"
        else:
            outcome = "spurious second request" if families > wanted_families else "wrong"
        outcomes[outcome] += 1
        if got != {"unclear"}:
            sure.append((found["confidence"], families <= wanted_families))
        if show and outcome != "exact":
            print(f"{outcome}: {'+'.join(wanted)} as {'+'.join(got)} {found['guesses']} {example.text!r}")
    print(f"intents, {len(examples)} messages")
    for outcome, count in outcomes.most_common():
        print(f"  {outcome:28}{count:5}  {count / len(examples):.3f}")
    for low, high in ((0.0, 0.7), (0.7, 0.9), (0.9, 1.0)):
        if band := [(confidence, right) for confidence, right in sure if low < confidence <= high]:
            said, right = map(statistics.mean, zip(*band, strict=True))
            print(f"  confidence {low} to {high}: {len(band):4} readings, {said:.2f} claimed, {right:.2f} right")


def score_consent(classifier: Classifier, examples: list[Example], show: bool) -> None:
    """Each answer meets the quote that it could most easily be taken to accept."""
    outcomes: Counter[tuple[str, str]] = Counter()
    for example in examples:
        actions = sorted(actions_named(example.text.lower()) - {"something_else"})
        plan = "Studio" if "Studio" in example.text or "change_plan" in actions else None
        got = classifier.consent(example.text, actions + ["change_plan"] * bool(plan), plan, PLANS, QUOTE)
        outcomes[example.labels[0], got] += 1
        if show and got != example.labels[0]:
            print(f"{example.labels[0]} as {got}: {example.text!r}")
    print(f"consent, {len(examples)} answers")
    for wanted in ("yes", "no", "hedge"):
        print(
            f"  {wanted:6}read as  " + "  ".join(f"{got} {outcomes[wanted, got]:4}" for got in ("yes", "no", "hedge"))
        )


def report_time(name: str, run: Callable[[str], object], texts: list[str]) -> None:
    taken = []
    for text in texts:
        started = time.thread_time()
        run(text)
        taken.append(1000 * (time.thread_time() - started))
    taken.sort()
    print(f"  {name:14}median {statistics.median(taken):6.2f}  95th {taken[int(0.95 * len(taken))]:6.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--encoder", help="a name or a folder, in place of the fine-tuned one")
    options = parser.parse_args()
    tuning = options.tuning
    messages, answers = (load("tuning" if tuning else "held_out", consent) for consent in (False, True))
    classifier = Classifier(LocalEncoder(options.encoder) if options.encoder else TunedEncoder())
    classifier.read("Load every model before anything is timed.")

    print("processor time, ms")
    texts = [example.text for example in messages]
    mails = [text for text in texts if "\n" in text]
    bodies = [max(mail.split("\n"), key=len) for mail in mails]
    long = ["\n\n".join(random.Random(seed).choices(bodies, k=200))[:20_000] for seed in range(10)]
    for name, some in (("chat line", [t for t in texts if "\n" not in t]), ("e-mail", mails), ("20 KB e-mail", long)):
        report_time(name, lambda text: classifier.read(text, PLANS), some)
    report_time("consent", lambda text: classifier.consent(text, ["cancel_subscription"]), [a.text for a in answers])
    for name, is_mail in (("chat lines", False), ("e-mails", True)):
        print(f"\n{name}")
        score_intents(classifier, [each for each in messages if ("\n" in each.text) == is_mail], tuning)
        score_consent(classifier, [each for each in answers if ("\n" in each.text) == is_mail], tuning)


if __name__ == "__main__":
    main()
