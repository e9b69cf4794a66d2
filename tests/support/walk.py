"""Following one signal's figures through every place that shows them."""

import csv
import io
import re
from collections import Counter
from functools import cache
from statistics import median

import pytest
from lxml import html

from pharos import screen
from pharos.agents.herald import pages
from pharos.agents.herald.messages import Wording
from pharos.common.countries import country_name
from pharos.common.wording import counted, figure, number
from pharos.documents.drafts import Drafter
from pharos.documents.series import read_series
from pharos.operations.current import current_signal
from pharos.records.delivery import Delivery
from pharos.records.figures import Measures
from pharos.records.signal import Signal


def words(node):
    return " ".join(node.text_content().split())


def whole(text):
    return int(text.replace(",", ""))


def every_item(person, path, **query):
    first = person.get(path, params=query).json()
    rest = (person.get(path, params=query | {"page": n}).json()["items"] for n in range(2, first["pages"] + 1))
    return first["items"] + [item for items in rest for item in items]


def walk(home, person):
    """Gives the signals, as the API has them."""
    total, rows = person.get("/api/v1/signals?view=all").json()["total"], {}
    # Reading a page renews its signals, which may move some of them to another.
    while len(rows) < total:
        for page in range(1, total // 25 + 2):
            queue = html.fromstring(person.get(f"/?view=all&page={page}").text)
            rows |= {row.xpath("th/a/@href")[0].split("/")[-1]: row for row in queue.xpath("//tbody/tr")}
    listed = {each["id"]: each for each in every_item(person, "/api/v1/signals", view="all")}
    records = [current_signal(home, each.id) for each in home.records.scan(Signal)]
    dataset, drafter = home.dataset(), Drafter(home)
    assert rows.keys() == listed.keys() == {each.id for each in records}

    @cache
    def screened(level, until=None):
        request = screen.Request.of(groups=level == "group", min_cases=1, until=until)
        return {
            (row["drug"], row["reaction"]): row for row in screen.screen(dataset, home.settings, request).to_pylist()
        }

    found = []
    for record in records:
        api = person.get(f"/api/v1/signals/{record.id}").json()
        row = listed[record.id]
        assert api["current"] and (row | {"reasons": api["reasons"]}).items() <= api.items(), record.name
        assert {each["code"] for each in row["reasons"]} <= {each["code"] for each in api["reasons"]}, record.name
        page = html.fromstring(person.get(f"/signals/{record.id}").text)
        export = list(csv.DictReader(io.StringIO(person.get(f"/signals/{record.id}/cases.csv").text)))
        try:
            if record.level in ("term", "group") and record.measures.cases:
                agrees_with_screen(api, screened)
            adds_up(api, export)
            in_the_queue(api, rows[record.id])
            on_the_page(api, page, export)
            behind_the_counts(api, page, export, person)
            in_the_message(api, record)
            in_the_documents(api, export, drafter.summary(record), drafter.assessment(read_series(home, record, 100)))
        except AssertionError as error:
            error.add_note(record.name)
            raise
        found.append(api)
    return found


def case_ids(rows):
    """The export has a row for each patient, with all of their case numbers."""
    return {number.rpartition(" (")[0] for row in rows for number in row["case_numbers"].split("; ")}


def onsets(export):
    return sorted(int(row["onset_days"]) for row in export if row["onset_days"])


def agrees_with_screen(api, screened):
    pair = api["drug"], api["reaction"]
    row = screened(api["level"])[pair]
    assert api["measures"] == pytest.approx({name: row[name] for name in Measures.model_fields})
    for stage in api["course"]:
        then, names = screened(api["level"], stage["until"])[pair], ("cases", "prr", "prr_low", "prr_high")
        assert [stage[name] for name in names] == pytest.approx([then[name] for name in names])


def adds_up(api, export):
    """And each part is as many as the export has."""
    m = api["measures"]
    assert len(export) <= m["cases"] <= len(case_ids(export))
    assert {row["data_cut"] for row in export} <= {api["data_cut"]}
    sexes = {"females": "F", "males": "M", "sex unknown": ""}
    for by_sex in (True, False):
        groups = [group for group in api["subgroups"] if (group["name"] in sexes) == by_sex]
        for name in ("cases", "drug_cases", "expected"):
            assert sum(group[name] or 0 for group in groups) == pytest.approx(m[name] or 0)
    if len(export) < len(case_ids(export)):
        return
    countries = Counter({"" if code == "unknown" else country_name(code): n for code, n in api["countries"].items()})
    assert countries == Counter(row["country"] for row in export)
    by_sex = Counter({sexes[group["name"]]: group["cases"] for group in api["subgroups"] if group["name"] in sexes})
    assert by_sex == Counter(row["sex"] for row in export)
    days = [row["report_date"] for row in export]
    for week, following in zip(api["weekly"], api["weekly"][1:], strict=False):
        assert week["cases"] <= sum(week["week"] <= day < following["week"] for day in days)
    assert api["median_onset"] == (median(onsets(export)) if onsets(export) else None)


def in_the_queue(api, row):
    m = api["measures"]
    cases, prr = (row.xpath("td[@data-label=$name]", name=name)[0] for name in ("Cases", "PRR"))
    assert (cases.findtext("b"), prr.findtext("b")) == (number(m["cases"]), number(m["prr"]))
    assert m["expected"] is None or f"{figure(m['expected'])} expected" in words(cases)
    assert not row.find_class("dated")


def on_the_page(api, page, export):
    m, text = api["measures"], words(page)
    tiles = {tile.findtext("dt").partition(",")[0]: tile.find("dd") for tile in page.find_class("figures")[0]}
    wanted = {"Cases": m["cases"], "Serious": api["serious_cases"], "Fatal": api["deaths"], "PRR": m["prr"]}
    wanted |= {"Rise": api["rise"] and api["rise"]["cases"], "Only in narratives": api["narrative_cases"] or None}
    wanted["Patients"] = len(export) if len(export) < m["cases"] else None
    shown = {name: words(tile.find("b")) for name, tile in tiles.items()}
    assert shown == {name: number(value) for name, value in wanted.items() if value is not None}
    for name, figures in (("Cases", m), ("Rise", api["rise"])):
        if figures and figures["expected"] is not None:
            assert f"{figure(figures['expected'])} expected from " in words(tiles[name])
    table = {words(row[0]).lower(): [words(cell) for cell in row[1:]] for row in page.xpath("//tbody/tr")}
    assert all(table[name][0] == number(m[name]) for name in ("prr", "ror", "ic", "ebgm") if m[name] is not None)
    for group in api["subgroups"]:
        expected = [] if group["expected"] is None else [figure(group["expected"])]
        assert table[group["name"]] == [number(group["cases"]), number(group["drug_cases"]), *expected]

    # What a chart says of itself is made from what it draws.
    charts = {re.search(r"(\w+)\.svg", each.get("src"))[1]: each.get("alt") for each in page.xpath("//picture//img")}
    outside = re.search(r"Outside these weeks: ([\d,]+)", text)
    assert sum(week["cases"] for week in api["weekly"]) + whole(outside[1] if outside else "0") == m["cases"]
    assert f"The highest is {max(week['cases'] for week in api['weekly']):,} " in charts["weekly"]
    assert sum(map(whole, re.findall(r"(\d[\d,]*)(?:, |\.$)", charts["countries"]))) == m["cases"]
    if api["course"]:
        assert f"{number(api['course'][-1]['prr'])} on {api['cutoff']}" in charts["course"]
    if len(export) < len(case_ids(export)):
        return
    if days := onsets(export):
        assert f"is {median(days):g} day" in charts["onset"] and counted(len(days), "case") in charts["onset"]
    assert {float(each) for each in re.findall(r"[Mm]edian (?:is|time to onset:) ([\d.]+)", text.replace(",", ""))} == (
        {median(days)} if days else set()
    )


def behind_the_counts(api, page, export, person):
    lists = {}
    for link in page.find_class("figures")[0].iter("a"):
        opened = html.fromstring(person.get(link.get("href")).text)
        count = link.get("href").split("/")[-1]
        lists[count] = {words(each) for each in opened.xpath("//tbody/tr/th/a")}
        assert words(opened.xpath("//footer/small")[-1]).endswith(f"of {link.text}"), count
        assert len(lists[count]) == min(whole(link.text), 25), count
    coded, died = case_ids(export), [row for row in export if "Death" in row["outcomes"]]
    assert api["deaths"] <= len(case_ids(died)) and lists.get("fatal", set()) <= case_ids(died)
    assert len(export) < len(coded) or len(died) == api["deaths"]
    assert lists.get("cases", set()) | lists.get("serious", set()) <= coded
    assert coded.isdisjoint(lists.get("narratives", ()))


def in_the_message(api, record):
    delivery = Delivery(purpose="page", channel="slack", recipient="", planned_at=record.opened_at)
    message = pages.page(Wording("", 10), [(record, delivery)])
    lines, m = {line.label: line.text for part in message.parts for line in part.lines}, api["measures"]
    assert lines["In all"].startswith(f"{m['cases']:,} ")
    assert m["expected"] is None or f"{figure(m['expected'])} expected" in lines["In all"]
    assert api["level"] == "deaths" or f"{api['deaths']:,} fatal" in lines["In all"]
    assert m["prr"] is None or lines["PRR"].startswith(figure(m["prr"]))
    if rise := api["rise"]:
        assert re.match(rf"{rise['cases']:,} .*{figure(rise['expected'])} expected", lines["Recently"])


def in_the_documents(api, export, summary, assessment):
    m = api["measures"]
    for draft in (summary, assessment) if m["cases"] else ():
        blocks = [block for part in draft.document.parts for block in part.blocks]
        text = " ".join(getattr(block, "text", "") for block in blocks)
        rows = {row[0]: row[1:] for block in reversed(blocks) for row in getattr(block, "rows", ())}
        assert f"{api['serious_cases']:,} serious, {api['deaths']:,} fatal" in text or "not recorded" in text
        if m["expected"] is None:
            assert f"{m['cases']:,} of the product's {counted(m['drug_cases'], 'case')}" in text
        else:
            (row,) = (
                cells for name, cells in rows.items() if name.upper() == f"WITH {api['drug']} AS A SUSPECT PRODUCT"
            )
            assert list(map(whole, row)) == [m["cases"], m["drug_cases"] - m["cases"], m["drug_cases"]]
        assert m["prr"] is None or any("(PRR)" in name and cells[0] == number(m["prr"]) for name, cells in rows.items())
        # A chart is left out where there are few cases.
        figures = [block.model_dump(mode="json", exclude_none=True) for block in blocks if block.type == "figure"]
        drawn = {name: data for each in reversed(figures) for name, data in each.items()}
        assert all(drawn.get(name, api[name]) == api[name] for name in ("weekly", "countries"))
        assert "weekly" in drawn or sum(week["cases"] for week in api["weekly"]) < 10
        if draft is assessment:
            assert drawn.get("onset", []) == (onsets(export) if len(onsets(export)) >= 10 else [])
            told = re.findall(r"time to onset was (-?[\d.]+) day", text.replace(",", ""))
            assert list(map(float, told)) == ([median(onsets(export))] if onsets(export) else [])
            serious = sum(row["serious"].lower() == "true" for row in export)
            assert f"serious in {number(serious) if serious else 'none'} of them" in text or "not recorded" in text
