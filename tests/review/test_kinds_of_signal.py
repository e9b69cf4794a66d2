"""Whatever a signal is of, and however old its figures, it can be reviewed, drafted from and traced."""

import pytest

from pharos.agents import pipeline
from pharos.api import Pharos
from pharos.common.errors import UsageError
from pharos.documents import approval, store
from pharos.records.signal import signal_id
from pharos.review.series import reviewed_series
from pharos.sources.ingest import ingest
from tests.support.cases import case, load
from tests.support.command import pharos
from tests.support.documents import drug, items, under, word_text
from tests.support.findings import make_signal

pytestmark = pytest.mark.filterwarnings("ignore::pharos.DataWarning")
OTHERS = [case(n, "OTHER", "Rash", outcomes=["DE"] * (n < 3)) for n in range(600)]


def worked_through(id, tmp_path):
    """Judges its first case and validates it. Returns its assessment."""
    api = Pharos()
    first = api.case_review(id)["case_id"][0].as_py()
    api.judge(id, first, "probable")
    signal = api.decide(id, "validated", "Plausible.")[0]
    assert "1 probable" in under(api.reports.draft("psur", signal=id, until=signal.history[-1].at.date()), "16.2")
    api.trail(id, tmp_path / "trail.docx")
    assert f"Case {first}: probable" in word_text((tmp_path / "trail.docx").read_bytes())
    assessment = api.reports.draft("assessment", signal=id)
    assert "1 probable" in under(assessment, "4.")
    return assessment


@pytest.mark.parametrize(("level", "name", "cases"), [("deaths", "DEATHS", 2), ("lot", "LOT L77", 4)])
def test_deaths_and_lots(home, tmp_path, level, name, cases):
    given = [drug("CARDIVEX", lot="L77")]
    own = [case(f"L{n}", given, f"Ailment {n}", outcomes=["DE" if n < 2 else "HO"], serious=True) for n in range(4)]
    load(home, [*OTHERS, *own, case("MILD", "CARDIVEX", "Rash", serious=False)])
    id = signal_id("CARDIVEX", level, name)
    home.records.save(make_signal(home, reaction=name, id=id, level=level, data_cut="", case_ids=[], rise=None))
    assert f"held {cases} cases of" in under(worked_through(id, tmp_path), "1.")
    assert "lot L77" in items(Pharos().reports.draft("cioms", signal=id))["14"].text


def test_a_vaccines_signal_with_cases_in_its_narratives(make_home, monkeypatch, data, tmp_path):
    home = make_home(products=[{"name": "RV"}])
    monkeypatch.setattr("pharos.api.Home", lambda _: home)
    ingest(home, [data / "vaers" / "1999VAERSData.zip"])
    pipeline.run(home)
    api, id = Pharos(), signal_id("RV", "term", "INTUSSUSCEPTION", "vaers")
    signal = api.signal(id)
    assert "The median time to onset was" in under(worked_through(id, tmp_path), "4.")
    assert items(api.reports.draft("medwatch", signal=id, limit=1))["C1"].text.startswith("ROTAVIRUS")
    assert items(api.reports.draft("psur", product="RV"))["Active substance"].gap
    told = signal.narrative_case_ids
    assert [each.case_id for each in reviewed_series(home, signal).suggested] == told
    api.judge(id, told[0], "possible")
    series = reviewed_series(home, api.signal(id))
    assert ([each.case_id for each in series.added], len(series.suggested)) == (told[:1], len(told) - 1)
    assert api.signal(id).measures == signal.measures


def test_a_draft_says_what_has_happened_since_until_it_is_drafted_again(home, clock):
    load(home, [case(1, "CARDIVEX", "Rash")])
    api = Pharos()
    id = api.open_signal("cardivex", "Rash", origin="study", reason="Seen.").id
    report, work = api.reports.draft("assessment", signal=id), api.reports
    assert work.outdated(report.id) is None
    for changes in (True, False):
        clock.advance(minutes=1)
        api.judge(id, "1", "possible")
        assert "moved on by 1 step" in pharos("reports", "submit", report.id).err
        clock.advance(minutes=1)
        before = work.write(report.id, {"conclusion": f"Changed: {changes}."})
        assert "moved on by 1 step" in work.outdated(before.id)
        with pytest.raises(UsageError, match="lacks 1 judgement of a case"):
            approval.approve(home, before.id, "lead", before.content_hash)
        report = work.redraft(before.id)
        assert (report.id != before.id, work.outdated(report.id)) == (changes, None)
    load(home, [case(2, "OTHER", "Rash")])
    assert "source fda has had new data" in work.outdated(store.find(home, report.series).id)
