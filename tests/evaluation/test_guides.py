"""The commands and examples of the guides run as they are written."""

import re
import shlex
import subprocess
from pathlib import Path

from handbooks import run

from tillkeeper.apps.evaluation import read_scenarios, run_scenarios
from tillkeeper.apps.evaluation.scenarios import KEYS

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"(?ms)(?:`([^`\n]+)`:\n\n)?^(`{3,})(\w+)\n(.*?)^\2$")  # with the file that it is saved as
PRINTS = {
    "policy check --desk": "3 rules, 0 errors, 0 warnings",
    "policy explain": "amount=80.00",
    "tickets.csv": "settled 1 of 2 tickets",
    "eval --desk acme\n": "1 of 1 scenarios passed",
    "chat": "can't refund the $80.00 charge",
    "backtest": "+80.00 USD",
}


def test_a_company_can_follow_the_guide(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = {}
    for name, _, language, text in BLOCK.findall((DOCS / "your-company.md").read_text(encoding="utf-8")):
        if language != "sh":
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text, encoding="utf-8")
            continue
        for line in text.splitlines(keepends=True):
            program, *args = shlex.split(line)
            if program == "tillkeeper":
                result = run(*args)
                assert result.exit_code == 0, f"{line}{result.output}"
                printed[line] = " ".join(result.output.split())
            else:
                subprocess.run([program, *args], check=True)
    for command, words in PRINTS.items():
        assert words in next(output for line, output in printed.items() if command in line)


def test_the_page_on_scenarios_names_every_key_and_its_example_passes(desk, tmp_path):
    page = (DOCS / "evaluation.md").read_text(encoding="utf-8")
    assert {key for key in KEYS if not re.search(rf"`{key}[`:]", page)} == set()
    (tmp_path / "s.yaml").write_text(re.search(r"(?s)```yaml\n(.*?)```", page)[1], encoding="utf-8")
    assert run_scenarios(desk, read_scenarios([tmp_path / "s.yaml"]))[0].runs[0].misses == []
