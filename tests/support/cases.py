"""Small invented cases, stored without going through a file format."""

import tempfile
import uuid
from datetime import date
from pathlib import Path

import pyarrow as pa

from pharos.records.cases.revision import DELETED, revision
from pharos.records.cases.schema import REPORT
from pharos.records.cases.selection import Selection
from pharos.records.source import Ingested, Period, Source
from pharos.sources.staging import stage


def day(value):
    return date.fromisoformat(value) if isinstance(value, str) else value


def case(case_id, drugs="", terms="", received="2026-05-04", version=1, **columns):
    """`case(1, "ASPIRIN, C:WARFARIN", "Nausea, Rash")`. A drug is suspect unless a role comes before it.

    `drugs` may be a list of `DRUG` dicts instead; any other column of `REPORT` can be named.
    """
    if isinstance(drugs, str):
        named = [text.strip().rpartition(":") for text in drugs.split(",") if text.strip()]
        drugs = [
            {"seq": seq, "role": role or ("PS" if seq == 1 else "SS"), "name": name, "ingredients": name}
            for seq, (role, _, name) in enumerate(named, 1)
        ]
    return {
        "case_id": str(case_id),
        "version": version,
        "revision": int(revision(version=version)),
        "report_date": day(received),
        "latest_date": day(received),
        "drugs": drugs,
        "reactions": [{"term": term.strip()} for term in terms.split(",") if term.strip()],
        **columns,
    }


def tombstone(case_id):
    return {"case_id": str(case_id), "revision": DELETED, "withdrawn": True}


def load(home, cases, source="fda", covers=None, background=True):
    """Store cases as one extract, which covers `(start, end)` or else the span of their dates."""
    fingerprint, dates = uuid.uuid4().hex, [c["report_date"] for c in cases if c.get("report_date")]
    state = home.records.get(Source, source) or Source(id=source, background=background)
    state.position += 1
    with tempfile.TemporaryDirectory(dir=home.path) as folder:
        files = stage([pa.Table.from_pylist(cases, REPORT)], fingerprint, Path(folder))
        home.engine.cases.add(home.engine.cases.plan(source, {state.position: files}))
    covers = covers or (dates and (min(dates), max(dates)))
    state.extracts.append(
        Ingested(
            fingerprint=fingerprint,
            name="invented",
            format="test",
            reports=len(cases),
            set_aside=0,
            periods=[Period(start=covers[0], end=covers[1])] if covers else [],
            at=home.clock(),
            position=state.position,
            first_position=state.position,
        )
    )
    live, complete = (home.engine.cases.count(Selection(source, scope=scope)) for scope in ("live", "complete"))
    state.cases = live["cases"][0].as_py()
    state.incomplete_cases = state.cases - complete["cases"][0].as_py()
    home.records.save(state)
    return home.dataset(source)
