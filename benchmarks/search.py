"""Measures policy search: its answers on real handbooks, and its speed on 5,000 documents.

    python benchmarks/search.py HANDBOOKS                   the frozen questions
    python benchmarks/search.py HANDBOOKS --set tuning      the questions that the weights were fitted on
    python benchmarks/search.py HANDBOOKS --speed 5000      a handbook of that many documents, mixed from HANDBOOKS

HANDBOOKS holds a folder for each company in benchmarks/questions/.
"""

import argparse
import random
import re
import resource
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from datetime import date
from importlib.resources import files
from pathlib import Path

from tillkeeper.domain.documents import Reranker, Scope
from tillkeeper.models.classifier import Classifier
from tillkeeper.models.encoder import LocalEncoder
from tillkeeper.models.reranker import LocalReranker
from tillkeeper.models.tuned_encoder import TunedEncoder
from tillkeeper.stores.policies.search import PolicySearch
from tillkeeper.stores.policies.shelf import Shelf

QUESTIONS = Path(__file__).parent / "questions"
SAMPLE = Path(str(files("tillkeeper") / "sample"))
SCOPE = Scope(date(2027, 1, 1))


def questions(file: Path) -> list[tuple[str, set[str]]]:
    lines = [line.split(" => ") for line in file.read_text("utf-8").splitlines() if not line.startswith("#")]
    return [(question.replace("\\n", "\n"), set(sections.split()) - {"none"}) for question, sections in lines]


def judge(search: PolicySearch, file: Path, show: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    for question, right in questions(file):
        reply = [f"{passage.document}#{passage.section}" for passage in search.answer(question, SCOPE)]
        top = search.search(question, SCOPE)
        if right:
            good = bool(right & set(reply))
            documents = {section.partition("#")[0] for section in right}
            in_top = any(passage.document in documents for passage in top)
            counts.update(answerable=1, section=good, document=in_top, wrong=bool(reply) and not good)
        else:
            good = not reply
            counts.update(near=1, handed_off=good)
        if show and not good:
            print(f"  {'missed' if right else 'answered'} {top[0].score:+.1f} {question!r} -> {top[0].section}")
    return counts


def end_to_end(search: PolicySearch, file: Path) -> None:
    """As a ticket goes: an answerable message must also be read as a question."""
    classifier, counts = Classifier(TunedEncoder(), SAMPLE / "examples"), Counter[str]()
    for message, right in questions(file):
        reading = classifier.read(message)
        reply = search.answer(reading["question"], SCOPE) if reading["intents"] == ["question"] else []
        sent = {f"{passage.document}#{passage.section}" for passage in reply}
        if right:
            counts.update(answerable=1, section=bool(right & sent), wrong=bool(sent) and not right & sent)
        else:
            counts.update(near=1, silent=not sent)
    print(
        f"sample, end to end     right section {counts['section']}/{counts['answerable']}, wrong section"
        f" {counts['wrong']}, near misses left unanswered {counts['silent']}/{counts['near']}"
    )


def report(name: str, counts: Counter[str]) -> None:
    def share(part: str, whole: str) -> str:
        return f"{counts[part]}/{counts[whole]} ({counts[part] / counts[whole]:.0%})"

    print(
        f"{name:22} right section {share('section', 'answerable'):14} wrong section {share('wrong', 'answerable'):12}"
        f" document in top 3 {share('document', 'answerable'):15} near misses handed off {share('handed_off', 'near')}"
    )


def quality(handbooks: Path, folder: Path, scratch: Path, reranker: Reranker | None, show: bool) -> None:
    def measured(name: str, policies: Path, examples: Path | None, file: Path) -> Counter[str]:
        cache = scratch / file.stem
        search = PolicySearch(Shelf(policies, cache), LocalEncoder(), cache, examples, reranker=reranker)
        report(name, counts := judge(search, file, show))
        if examples:
            end_to_end(search, file)
        return counts

    companies = [file for file in sorted(folder.glob("*.txt")) if file.stem != "sample"]
    report("all", sum((measured(file.stem, handbooks / file.stem, None, file) for file in companies), Counter()))
    if (file := folder / "sample.txt").exists():
        measured("sample, no examples", SAMPLE / "policies", None, file)
        measured("sample, with examples", SAMPLE / "policies", SAMPLE / "examples", file)


def timed(name: str, step: Callable[[], object], repeats: int = 1) -> None:
    walls, started = [], time.process_time()
    for _ in range(repeats):
        before = time.perf_counter()
        step()
        walls.append(time.perf_counter() - before)
    cpu = (time.process_time() - started) / repeats
    print(f"{name:36} median {statistics.median(walls) * 1000:10.3f} ms   mean CPU {cpu * 1000:10.3f} ms", flush=True)


def speed(handbooks: Path, count: int, scratch: Path, reranker: Reranker | None) -> None:
    """Each document has three sections of three sentences, and no two are alike. Twenty hold a rule."""
    sample = PolicySearch(
        Shelf(SAMPLE / "policies", scratch), LocalEncoder(), scratch, SAMPLE / "examples", reranker=reranker
    )
    timed("sample: first question", lambda: sample.answer("Can I have a refund after a month?", SCOPE))
    asked = iter([question for question, _ in questions(QUESTIONS / "tuning/sample.txt")])
    timed("sample: answer a question", lambda: sample.answer(next(asked), SCOPE), 60)
    timed("sample: check for edits", Shelf(SAMPLE / "policies", scratch).current, 5000)

    prose = " ".join(file.read_text("utf-8") for file in sorted(handbooks.glob("*/*.md")))
    sentences = re.findall(r"(?<=\. )[A-Z][\w ,'’$%-]{40,160}\.", prose)
    pick, policies, cache = random.Random(0), scratch / "policies", scratch / "cache"
    for number in range(count):
        file = policies / f"topic-{number % 20}" / f"page-{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        parts = "".join(f"## Part {part}\n\n{' '.join(pick.sample(sentences, 3))}\n\n" for part in range(3))
        file.write_text(parts + ("```rule\nabout: refund\nnote: Hello.\n```\n" if number < 20 else ""), "utf-8")
    time.sleep(0.1)
    timed(f"read {count} documents", Shelf(policies, cache).current)
    shelf = Shelf(policies, cache)
    timed("open them again", shelf.current)
    timed("check for edits", shelf.current, 5000)
    timed("check every file", lambda: shelf.current(thorough=True), 20)
    timed("index them", PolicySearch(shelf, LocalEncoder(), cache).refresh)
    search = PolicySearch(shelf, LocalEncoder(), cache, reranker=reranker)
    timed("load the index again", search.refresh)
    asked = iter([question for file in sorted(QUESTIONS.glob("tuning/*.txt")) for question, _ in questions(file)])
    timed("answer a question", lambda: search.answer(next(asked), SCOPE), 100)
    file.write_text("## Gift cards\n\nGift cards never expire.\n", "utf-8")
    timed("answer after an edit", lambda: search.answer("Do gift cards expire?", SCOPE))
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("handbooks", type=Path)
    parser.add_argument("--set", choices=["frozen", "tuning"], default="frozen")
    parser.add_argument("--speed", type=int, metavar="DOCUMENTS")
    parser.add_argument("--no-reranker", action="store_true")
    parser.add_argument("--show", action="store_true", help="list the questions that went wrong")
    options = parser.parse_args()
    reranker = None if options.no_reranker else LocalReranker()
    with tempfile.TemporaryDirectory() as scratch:
        if options.speed:
            speed(options.handbooks, options.speed, Path(scratch), reranker)
        else:
            quality(options.handbooks, QUESTIONS / options.set, Path(scratch), reranker, options.show)


if __name__ == "__main__":
    main()
