"""Findings as ANALYST hands them to HERALD, without the cases behind them."""

from datetime import date, timedelta

from pharos.agents import herald
from pharos.records.figures import Measures, Reason, Rise, Tier, Week
from pharos.records.notice import Notice, NoticedCase, noticed_case_id
from pharos.records.run import Outcome
from pharos.records.signal import Page, Signal, signal_id

CUTOFF = date(2026, 8, 2)
MONDAY = CUTOFF - timedelta(days=6)
WEEKS = [Week(week=MONDAY - timedelta(weeks=n), cases=0 if n else 50, expected=0.4) for n in range(12, -1, -1)]
CRITICAL = "CRITICAL: CARDIVEX – Blindness"
WHY_NOW = "50 cases came in the last 7 days, where 0.4 were expected."


def make_signal(home, drug="CARDIVEX", reaction="Blindness", tier=Tier.CRITICAL, **fields):
    values = {
        "id": signal_id(drug, "term", reaction),
        "source": "fda",
        "drug": drug,
        "level": "term",
        "reaction": reaction,
        "opened_at": home.clock(),
        "opened_as": "rising",
        "changed_at": home.clock(),
        "cutoff": CUTOFF,
        "data_cut": "0123456789abcdef",
        "tier": tier,
        "measures": Measures(
            cases=52,
            drug_cases=900,
            reaction_cases=200,
            total_cases=60_000,
            expected=3,
            prr=23.1,
            prr_low=17,
            prr_high=31.4,
        ),
        "rise": Rise(start=MONDAY, end=CUTOFF, cases=50, expected=0.4, p_value=1e-30),
        "serious_cases": 50,
        "reasons": [Reason(code="sender", bearing="against", text="One sender sent 31 of the 50 recent cases.")],
    }
    return Signal(**values | fields)


def paged(home, signal, why_now=WHY_NOW):
    page = Page(at=home.clock(), source=signal.source, tier=signal.tier, why_now=why_now, weekly=WEEKS)
    signal.paged, signal.pages = True, [*signal.pages, page]
    return Outcome(signal=signal, page=page)


def store(home, *findings):
    """As the pipeline does, short of delivering."""
    herald.plan(home, findings)
    signals = [finding.signal for finding in findings]
    assert not home.records.save_all(signals)
    home.audit.settle(signals)


def page(home, *names, **fields):
    """Store a new, paged signal, and return its id."""
    signal = make_signal(home, *names, **fields)
    store(home, paged(home, signal))
    return signal.id


def told(home, services, *names, **fields):
    id = page(home, *names, **fields)
    herald.deliver(home)
    services.forget()
    return id


def make_notice(home, *cases, source="own", run="run-1", own=None, **fields):
    """Stores the cases, but not the notice. Each is a dict of what differs from a fatal Coma with CARDIVEX."""
    own, rows = own or source != "fda", []
    notice = Notice(id=f"{run}-{source}", run=run, source=source, at=home.clock(), cutoff=CUTOFF, own=own, **fields)
    for n, case in enumerate(cases):
        row = {"case_id": f"9000{n:05}", "drug": "CARDIVEX", "grounds": ["fatal"], "terms": ["Coma"]} | case
        row |= {"id": noticed_case_id(notice.id, row["grounds"], n), "events": [(t, 1, 1) for t in row["terms"]]}
        deadline = (row["due"], row["due"] - timedelta(days=15), False) if "due" in row else None
        row |= {"notice_id": notice.id, "source": source, "at": notice.at, "own": own, "waiting": own}
        rows.append(NoticedCase(**row, deadline=deadline))
    home.records.save_all(rows)
    notice.count(rows)
    notice.waiting = bool(rows) and not own
    return notice
