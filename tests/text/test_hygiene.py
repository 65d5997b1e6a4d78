import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fleetlore.text.hygiene.checking import check

TUNING = Path(__file__).parents[2] / "benchmarks" / "data" / "hygiene_tuning.jsonl"
OPERATIONS = {"fact": "remember", "report": "append_journal", "preference": "append_checkpoint"}


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Norvik AB (norvik.example) is a shipping firm in Malmö", "fact"),
        ("Dana Roe joined Initech", "fact"),
        ("Globex: 40 seats, 3 admins", "fact"),
        ("Tove Lindqvist's nickname is 'Tots'", "fact"),
        ("Idris Okonkwo has two daughters", "fact"),
        ("Dr. Abara runs the night clinic", "fact"),
        ("Initech: 310 signups, 22 active teams", "fact"),
        ("Hooli churn is 3.1%", "fact"),
        ("Prospecting run 2030-07-19: 0 contacts in 'booked' stage", "report"),
        ("Inbox triage, 4 March: 12 open, 3 waiting", "report"),
        ("2030-05-02 08:15 UTC: queue is empty", "report"),
        ("星河科技是一家物流公司", "fact"),
        ("Mar 3 sweep: nothing new", "report"),
        ("Scraped 212 pages", "report"),
        ("今天处理了12张工单", "report"),
        ("user likes short replies", "preference"),
        ("Note: the user always wants tables", "preference"),
        ("用户喜欢简短的回复", "preference"),
    ],
)
def test_a_clear_case_names_the_operation_to_use(text, kind):
    finding = check(text)
    assert (finding.kind, finding.use) == (kind, OPERATIONS[kind])
    assert text not in finding.why


@pytest.mark.parametrize(
    "text",
    [
        "Stripe lists stop at 100 rows, so always page",
        "The import failed on Mar 3; use smaller batches",
        "If the user prefers tables, give tables",
        "when user likes a draft, stop editing",
        "Users prefer short replies",
        "Scanned PDFs lack text",
        "March 31 is year end in Japan",
        "如果用户喜欢表格，就用表格",
        "2030-08-14: Shard large tables by tenant",
        "2030-08-14 - Migrations run inside one transaction",
        "Aug 14: Unpinned dependencies break builds",
        "2030-08-14 deploy: Drain nodes before patching them",
        "Release with annotated tags",
        "Review failed jobs first",
        "Backoff: 2 seconds, 5 tries",
        "rule 7",
        "learning 12 of agent 3",
        "a",
        "",
        "Acme. " * 10_000,
    ],
    ids=lambda text: text[:40],
)
def test_rules_and_doubtful_cases_are_accepted(text):
    assert check(text) is None


@pytest.mark.parametrize(
    "date",
    [" (2030-03-04)", " - 2030-03-04", ". Added 2030-03-04.", " 2030-03-04", " [seen on March 4, 2030]"],
)
def test_a_date_at_the_end_changes_no_verdict(date):
    for rule in (
        "Generated files stay out of reviews",
        "Dependencies pinned in one place",
        "Summit Bank exports lack headers",
    ):
        assert check(rule + date) is None
    assert check("Scraped 212 pages" + date).kind == "report"


def test_the_date_of_an_event_still_marks_a_report():
    assert check("The gateway crashed on 2030-03-04").kind == "report"


def test_the_tuning_set_stays_within_the_targets():
    entries = [json.loads(line) for line in TUNING.read_text(encoding="utf-8").splitlines()]
    rules = [bool(check(entry["text"])) for entry in entries if entry["label"] == "rule"]
    others = [bool(check(entry["text"])) for entry in entries if entry["label"] != "rule"]
    assert sum(rules) / len(rules) <= 0.02
    assert sum(others) / len(others) >= 0.90


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.text()
    | st.lists(st.sampled_from(["İ", "Acme", "likes", "ran", "3", ":", "'s", "-", " ", "May 3", "run"])).map(
        "".join
    )
)
def test_any_text_gets_a_verdict(text):
    finding = check(text)
    assert finding is None or finding.use == OPERATIONS[finding.kind]
