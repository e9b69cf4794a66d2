"""From a table's rows to its cases. A case may have one row with lists in its cells, or many rows."""

import re
from collections.abc import Collection
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import holds
from pharos.common.countries import country_code
from pharos.common.resources import ingest_data
from pharos.common.tables.read import LINE
from pharos.records.cases.names import tidy_all
from pharos.records.cases.revision import DELETED, revision
from pharos.sources import words
from pharos.sources.lists import Columns, flagged, nested
from pharos.sources.tabular.cells import Cells, kilograms, version, years
from pharos.sources.tabular.columns import BETWEEN_COLUMNS, OF_A_REACTION
from pharos.sources.tabular.conventions import CRITERIA
from pharos.sources.tabular.groups import Groups, distinct
from pharos.sources.tabular.items import ListSplitter

_BETWEEN_WORDS = re.compile(rf"[;|,\n•{BETWEEN_COLUMNS}]")
_ID_AND_VERSION = re.compile(r"(\d+) \1(\d{1,4})(?:\.0)?")
# A term with its MedDRA code before or after it.
_CODE = r"^\(?1\d{7}\)?[\s:–-]+(\pL.*)$|^(\pL.*?)[\s:–-]+[(\[]?1\d{7}[)\]]?$"
_WITH_CRITERIA = ("outcome", "serious", "reaction_serious", "reaction_outcome")


def latest_versions(cells: Cells) -> tuple[Columns, Cells, Groups]:
    """Each case's identity, and the rows of its latest version: the highest number, then the latest receipt."""
    cases = Groups(cells.text("case_id"))
    if "primary_id" in cells and "version" not in cells:
        cells = cells.replacing(version=_within_primary_id(cells))
    numbers = cells.read("version", version, pa.int64(), must_be="a whole number").fill_null(-1).to_numpy()
    initial, followed = cells.day("date"), cells.day("latest_date")
    first = cases.span(pc.coalesce(initial, followed))[0]
    if "date" in cells or "latest_date" in cells:
        undated = first.is_null().take(cases.of_row)
        cells.note(cells.rows[LINE].filter(undated), "the case has no receipt date, so is in no week's count")
    received = pc.max_element_wise(initial, followed)
    days = received.cast(pa.int32()).fill_null(0).to_numpy().astype(np.int64)
    highest = cases.highest(numbers)
    current = numbers == highest[cases.of_row]
    last = cases.highest(np.where(current, days, 0))
    replaced = current & holds(received.is_valid()) & (days != last[cases.of_row])
    cells.note(cells.rows[LINE].filter(replaced), "a row of the same case with a later date replaces this one")
    withdrawn = cases.any(holds(pc.equal(cells.word("withdrawn", must_be="yes or no"), "Y")))
    # Unlike a withdrawal, this is not final: a follow-up may supply what the case lacked.
    invalid = cases.any(holds(pc.equal(cells.word("valid", must_be="yes or no"), "N")) & current & ~replaced)
    identity = {
        "case_id": cases.ids,
        "version": pa.array(highest.astype(np.int32), mask=highest < 0),
        "revision": pa.array(np.where(withdrawn, DELETED, revision(version=highest, day=last))),
        "withdrawn": pa.array(withdrawn | invalid),
        "report_date": first,
        "latest_date": cases.span(received)[1],
    }
    kept = np.flatnonzero(current & ~replaced)
    return identity, cells.taking(kept), cases.taking(kept)


def without_latest_versions(cells: Cells) -> Cells:
    """The rows that `latest_versions` leaves out."""
    rows = np.arange(len(cells.rows))
    if not any(name in cells for name in ("version", "primary_id", "date", "latest_date")):
        return cells.taking(rows[:0])
    _, latest, _ = latest_versions(cells.replacing(row=pa.array(rows)))
    return cells.taking(np.delete(rows, latest.rows["row"].to_numpy()))


def _within_primary_id(cells: Cells) -> pa.Array:
    """FAERS's primaryid is its caseid followed by its version."""
    both = pc.binary_join_element_wise(cells.text("case_id"), cells.text("primary_id"), " ")
    found = (_ID_AND_VERSION.fullmatch(text or "") for text in both.to_pylist())
    return pa.array([match and match[2] for match in found], pa.string())


def case_fields(cells: Cells, cases: Groups) -> Columns:
    """The fields that a case has only one of, such as age and country. The first row that gives one decides."""
    if "age_unit" in cells:
        with_unit = pc.binary_join_element_wise(cells.free_text("age"), cells.free_text("age_unit"), " ")
        cells = cells.replacing(age=pc.coalesce(with_unit, cells.text("age")))
    of_rows = {
        "age_years": cells.read("age", years, pa.float64()),
        "age_in_decades": pc.if_else(
            pc.match_substring_regex(cells.text("age"), r"(?i)\d\s*DEC"), pa.scalar(True), None
        ),
        "event_date": cells.iso("event_date"),
        "death_date": cells.iso("death_date"),
        "weight_kg": cells.read("weight", kilograms, pa.float64()),
        "country": cells.read("country", country_code),
        "sex": cells.word("sex"),
        "reporter": cells.word("reporter"),
        "report_kind": cells.read("report_kind", words.report_kind),
        "sender_case_id": cells.free_text("company_case_id"),
    } | {name: cells.free_text(name) for name in ("sender", "narrative", "history", "literature")}
    return {name: cases.first(column) for name, column in of_rows.items() if column.null_count < len(column)}


def seriousness(cells: Cells, cases: Groups, counts: Collection[str]) -> Columns:
    """`counts` names the columns that hold a count where others hold yes or no."""
    if not any(name in cells for name in (*_WITH_CRITERIA, *CRITERIA.values(), "death_date")):
        return {}
    codes = [*ingest_data("table")["words"]["outcome"], "Y", "N"]

    def bits(text: str, column: str) -> int | None:
        found = [_criterion(part, column) for part in _BETWEEN_WORDS.split(text)]
        return sum({1 << codes.index(code) for code in found if code}) or (None if None in found else 0)

    said = np.zeros(len(cases.of_row), np.int64)
    for name in _WITH_CRITERIA:
        said |= cells.read(name, partial(bits, column=name), pa.int64()).fill_null(0).to_numpy()
    flags = {code: cases.any(said >> at & 1 > 0) for at, code in enumerate(codes)}
    yes, no = flags.pop("Y"), flags.pop("N")
    for code, name in CRITERIA.items():
        is_met = partial(_is_met, code=code, is_count=name in counts)
        must_be = "yes, no, a count or a date" if code == "DE" else None
        flags[code] |= cases.any(holds(cells.read(name, is_met, pa.bool_(), must_be=must_be)))
    flags["DE"] |= cases.any(holds(cells.iso("death_date").is_valid()))
    serious = np.any([yes, *flags.values()], axis=0)
    return {"outcomes": flagged(flags, cases.size), "serious": pa.array(serious, mask=~(serious | no))}


def _is_met(text: str, code: str, is_count: bool) -> bool | None:
    """A cell in one criterion's own column: yes or no, a count, a date, or the criterion's name."""
    if number := re.fullmatch(r"([0-9]{1,9})(?:\.0+)?", text):
        return int(number[1]) > 0 if is_count else int(number[1]) == 1
    if re.match(r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{2,4}\b", text):
        return True
    if answer := words.word("yes_no", text):
        return answer == "Y"
    if words.word("reaction_outcome", text) not in (None, "fatal") or text in ("ALIVE", "SURVIVED"):
        return False
    return _criterion(text, "outcome") == code or None


def _criterion(text: str, column: str) -> str | None:
    """The outcome code for a word, or Y or N for serious. Empty if the word adds nothing, and None if it is unknown."""
    if re.match(r"\W*(FATAL|DEATH|DIED|DEAD\b|DECEASED)", text):
        return "DE"
    if column == "reaction_outcome":
        return ""
    if column != "outcome" and (said := words.word("yes_no", text)) in ("Y", "N"):
        return said
    understood = words.word("reaction_outcome", text) or words.word("yes_no", text) or words.is_unknown(text.strip())
    return words.word("outcome", text) or ("" if understood else None)


def reactions(cells: Cells, cases: Groups, lists: ListSplitter) -> pa.ListArray:
    rows, reaction = lists.items(cells, "reaction", OF_A_REACTION)
    terms = reaction.text("reaction").dictionary_encode()
    # The columns `outcome` and `serious` may hold the case's seriousness criteria, so other words are no fault.
    outcome = reaction.read("reaction_outcome", lambda text: words.word("reaction_outcome", text) or "")
    serious = reaction.read("reaction_serious", lambda text: words.word("yes_no", text) or "")
    table = {
        "case": cases.of_row[rows],
        "term": tidy_all(pc.replace_substring_regex(terms.dictionary, _CODE, r"\1\2")).take(terms.indices),
        "outcome": pc.if_else(pc.equal(outcome, ""), None, outcome),
        "serious": pc.if_else(pc.equal(serious, ""), None, pc.equal(serious, "Y")),
        "listed": pc.equal(reaction.word("listed"), "Y"),
        "related": pc.equal(reaction.word("related"), "Y"),
        "organ_class": reaction.text("organ_class"),
    }
    return nested("reactions", *distinct(pa.table(table)), cases.size)
