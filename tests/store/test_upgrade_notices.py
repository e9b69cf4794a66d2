"""Notices of format 2, which held their cases, become rows."""

import json

from pharos.home import Home
from pharos.records.notice import Notice
from pharos.review import notices
from pharos.store.engines.base import Row
from pharos.store.upgrade import Format
from tests.support.cases import case, load


def old_notice(id, at, *cases):
    usual = {"drug": "X", "grounds": ["fatal"], "terms": ["COMA"], "follow_up": False, "due": "2026-08-15"}
    notice = {"id": id, "run": id, "source": "own", "at": at, "cutoff": None, "announced": True, "tallies": []}
    return notice | {"cases": [usual | each for each in cases]}


def test_each_old_case_is_kept_and_recent_ones_wait(engine, make_home):
    home = make_home(products=[{"name": "X"}, {"name": "Y"}])
    load(home, [case(1, "X", "Coma")], "own")
    now, two = "2026-08-01T00:00:00Z", [{"case_id": "2"}, {"case_id": "2", "drug": "Y"}]
    held = old_notice("c", now, {"case_id": "4", "terms": []}) | {"announced": False}
    judgement = {"at": "2026-08-02T00:00:00Z", "actor": "ann"}
    stored = {
        "case_notice": [
            old_notice("a", "2026-01-01T00:00:00Z", {"case_id": "1"}),
            old_notice("b", now, *two, {"case_id": "3"}),
        ],
        "told": [{"id": "own-1", "notice": held, "holds_notice": True}],
        "run": [{"id": "r", "started_at": now}],
        "case_review": [{"id": "j", "signal_id": "S", "source": "own", "case_id": "3", "judgements": [judgement]}],
    }
    for kind, records in stored.items():
        home.engine.records.write(kind, [Row(each["id"], json.dumps(each)) for each in records])
    home.records.save_all([home.records.get(Format, "store") or Format()])
    home.records.update(Format, "store", lambda found: setattr(found, "number", 2))

    home = Home(home.path, home.settings, home.clock)
    found = list(home.records.scan(Notice))
    assert [(each.overview().cases, each.announced) for each in found] == [(1, True), (2, True), (1, False)]
    entries = [entry for each in found for entry in notices.cases_of(home, each, lambda _: True)]
    assert [(each.case.case_id, each.case.drug, each.status) for each in entries] == [
        ("1", "X", None),
        ("2", "X", "waiting"),
        ("3", "X", "read"),
        ("2", "Y", "waiting"),
        ("4", "X", "waiting"),
    ]
    assert {str(each.case.due) for each in entries} == {"2026-08-15"}
