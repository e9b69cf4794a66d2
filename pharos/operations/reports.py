"""What a person can do with documents, and the right that each needs. Commands, Python, API and pages call these."""

from collections.abc import Mapping, Sequence
from datetime import date
from functools import partial
from os import PathLike
from pathlib import Path

from pydantic import JsonValue

from pharos.accounts.rights import Principal, Right, Role
from pharos.accounts.users import find_account, principal_of
from pharos.agents import scribe
from pharos.common.errors import NotFound, UsageError
from pharos.common.files import write_file
from pharos.common.tables.write import write_table
from pharos.common.wording import product_key
from pharos.documents import approval, store, writing
from pharos.documents.outdated import outdated
from pharos.documents.psur import draft_psur
from pharos.documents.render import FileFormat, format_of, render
from pharos.documents.sections import Section, pick
from pharos.documents.series import MOST_CASES
from pharos.documents.since import Since, since_signed
from pharos.documents.waiting import Waiting, waiting_for
from pharos.documents.writing import SectionChanges, SectionEntry
from pharos.home import Home
from pharos.operations.current import current_signal
from pharos.records.draft import FORM_NAMES, AnswerKind, Draft, DraftState, Form
from pharos.records.signal import CurrentSignal
from pharos.review.changes import signal_by_id
from pharos.review.raising import find_product
from pharos.review.typed import day


class Reports:
    """A report is named by its id. Without the `-v2`, that means its current version.

    `who` is a person with their rights, or only a name for someone at the command line, who has every right.
    """

    def __init__(self, home: Home, who: Principal | str) -> None:
        self._home = home
        self._who = Principal(who, Role.ADMIN) if isinstance(who, str) else who
        self._actor = self._who.name

    def draft(
        self,
        form: Form,
        *,
        signal: str | None = None,
        case: str | None = None,
        product: str | None = None,
        source: str | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
        limit: int = MOST_CASES,
    ) -> Draft:
        """Draft a document about a signal, a case or a product, as `pharos report` does."""
        self._who.require(Right.WRITE, *filter(None, [product]))
        if form not in FORM_NAMES:
            raise UsageError(f"There is no document `{form}`. Choose from: {', '.join(FORM_NAMES)}.")
        if case and form not in ("medwatch", "cioms"):
            raise UsageError("Only a MedWatch or CIOMS form is about a case.", options="--case only for these")
        if (since or until) and form != "psur":
            raise UsageError("Only a PSUR has an interval.", options="--since and --until only for that")
        about = self._signal(signal) if signal else None
        if about and product_key(product or about.drug) != about.drug:
            raise UsageError(f"{about.id} is about {about.drug}.")
        if about and source:
            about = about.seen_in(self._home.dataset(source).source.id)
        if about:
            product = about.drug
        if form == "psur" and product:
            return self._psur(product, source, day(since) if since else None, day(until) if until else None)
        if case and (form == "medwatch" or form == "cioms"):
            return scribe.case_form(self._home, form, case, self._actor, source, product, signal=about)
        if not about:
            needed = {"psur": "product", "medwatch": "case", "cioms": "case"}.get(form)
            options = f"--{needed} or --signal" if needed else "--signal, with an id from `pharos signals list`"
            raise UsageError(
                f"A {FORM_NAMES[form]} needs {f'a {needed} or ' if needed else ''}a signal.", options=options
            )
        return self._about(form, about, limit)

    def redraft(self, report: str) -> Draft:
        """Draft it again from today's data and reviews. Its text stays. An approved report gets a new version."""
        last = self.get(report, Right.WRITE)
        if last.period and last.drug:
            return self._psur(last.drug, last.source, last.period.start, last.period.end, anew=True)
        signal = self._signal(last.signal_id) if last.signal_id else None
        if signal and not last.case_id:
            return self._about(last.form, signal, MOST_CASES, anew=True)
        assert last.form == "medwatch" or last.form == "cioms"
        (case,) = store.document_of(last).case_ids
        return scribe.case_form(
            self._home, last.form, case, self._actor, last.source, last.drug, signal=signal, replacing=last
        )

    def get(self, report: str, right: Right = Right.READ_AGGREGATES) -> Draft:
        """The report, if this person may read it and has the `right` for what they mean to do."""
        found = store.find(self._home, report)
        if not self._who.sees(found.drug or ""):
            raise NotFound(f"There is no report {report}.")
        self._who.require(right)
        self._who.require(_right_to_read(found))
        return found

    def read(self, report: str, format: str) -> Draft:
        """As `get`, for showing the report's content. The reading is audited if it holds patient-level data."""
        found = self.get(report)
        if found.patient_level:
            self._log_reading(found, format)
        return found

    def outdated(self, report: str) -> str | None:
        """Why it should be drafted again, if data or decisions have come since."""
        return outdated(self._home, self.get(report))

    def since(self, report: str) -> Since | None:
        """For a signed assessment, the patients and deaths that have come since."""
        found = self.get(report)
        if not (found.form == "assessment" and found.state == DraftState.APPROVED and found.signal_id):
            return None
        return since_signed(self._home, found, self._signal(found.signal_id))

    def find(self, words: str = "", *, signal: str | None = None, product: str | None = None) -> list[Draft]:
        """The matching reports in all their versions, newest first, without their content."""
        where = {field: product_key(value) for field, value in (("signal_id", signal), ("drug", product)) if value}
        if signal and (known := signal_by_id(self._home, signal)):
            where["signal_id"] = known.id
        found = store.matching(store.reports(self._home, **where), words)
        return [each for each in found if self._who.sees(each.drug or "") and self._who.may(_right_to_read(each))]

    def sections(self, report: str, keys: Sequence[str] = ()) -> list[Section]:
        """Each place to write, or those with these keys, with its state, its text and its history."""
        found = store.sections_of(self.read(report, "sections"))
        return pick(found, list(map(_key, keys))) if keys else found

    def write(self, report: str, texts: Mapping[str, str]) -> Draft:
        """Write the sections with these keys. An empty text makes one a gap again."""
        return self.save(report, SectionChanges({_key(key): SectionEntry(text) for key, text in texts.items()}))

    def tick(self, report: str, key: str, boxes: Mapping[str, bool], text: str | None = None) -> Draft:
        """Tick or untick a form's boxes, by name. The section's text stays, unless `text` is given."""
        (section,) = pick(store.sections_of(self.get(report)), [_key(key)])
        kept = section.written.text if section.written and section.written.answer == "text" else ""
        return self.save(
            report, SectionChanges({section.key: SectionEntry(kept if text is None else text, ticks=boxes)})
        )

    def mark(self, report: str, answer: AnswerKind, reason: str, keys: Sequence[str] = ()) -> Draft:
        """Mark sections `unknown` or `not applicable`. With no keys, mark every empty one except conclusions."""
        if answer not in ("unknown", "not applicable"):
            raise UsageError(f"A section can be marked unknown or not applicable, not `{answer}`.")
        entry = SectionEntry(reason, answer)
        return self.save(report, SectionChanges(dict.fromkeys(map(_key, keys), entry), rest=None if keys else entry))

    def confirm(self, report: str, keys: Sequence[str] = ()) -> Draft:
        """Confirm text whose figures have changed. With no keys, confirm all such text except conclusions."""
        return self.save(report, SectionChanges({}, [_key(key) for key in keys], confirm_rest=not keys))

    def save(self, report: str, changes: SectionChanges, seen: int | None = None) -> Draft:
        """Save the changes. `seen` is how many edits the writer's copy had, which detects a colleague's newer edit."""
        return writing.write(self._home, self.get(report, Right.WRITE).id, changes, self._actor, seen)

    def submit(self, report: str) -> Draft:
        return approval.submit(self._home, self.get(report, Right.WRITE).id, self._actor)

    def discard(self, report: str, reason: str = "") -> Draft:
        """Give up a draft. The version that was last approved counts again."""
        return approval.discard(self._home, self.get(report, Right.WRITE).id, self._actor, reason)

    def send_back(self, report: str, reason: str) -> Draft:
        return approval.send_back(self._home, self.get(report, Right.SIGN).id, self._actor, reason)

    def waiting(self) -> list[Waiting]:
        """What waits for this person. One without an account can write, but not approve."""
        account = find_account(self._home, self._actor)
        return waiting_for(self._home, principal_of(account) if account else Principal(self._actor, Role.REVIEWER))

    def file(self, report: str, format: FileFormat) -> bytes:
        found = self.get(report)
        file = render(self._home, found, format)
        self._log_reading(found, format)
        return file

    def export(self, report: str, path: str | PathLike[str]) -> None:
        """Write the report to a .pdf or .docx file."""
        file = Path(path).expanduser()
        write_file(file, self.file(report, format_of(file)))

    def export_listing(self, signal: str, path: str | PathLike[str]) -> None:
        """Write a signal's line listing to an .xlsx or .csv file."""
        write_table(scribe.line_listing(self._home, self._signal(signal), self._actor), Path(path).expanduser())

    def _about(self, form: Form, signal: CurrentSignal, limit: int, anew: bool = False) -> Draft:
        if form == "medwatch" or form == "cioms":
            return scribe.signal_forms(self._home, form, signal, self._actor, limit, anew=anew)
        return (scribe.assessment if form == "assessment" else scribe.summary)(
            self._home, signal, self._actor, anew=anew
        )

    def _psur(
        self, product: str, source: str | None, since: date | None, until: date | None, anew: bool = False
    ) -> Draft:
        loaded = [] if source else [self._home.dataset(each.id) for each in self._home.sources()]
        datasets = loaded or [self._home.dataset(source)]
        covered = find_product(self._home, product, datasets)
        # The name may be a synonym of a watched product, so check the right again under that product's name.
        self._who.require(Right.WRITE, covered.key)
        return draft_psur(
            self._home, datasets, covered, partial(current_signal, self._home), self._actor, since, until, anew=anew
        )

    def _signal(self, signal_id: str) -> CurrentSignal:
        signal = current_signal(self._home, signal_id)
        if not self._who.sees(signal.drug):
            raise NotFound(f"There is no signal {signal_id}.")
        return signal

    def _log_reading(self, report: Draft, format: str) -> None:
        facts: JsonValue = {"format": format, "state": report.state, "cases": len(store.document_of(report).case_ids)}
        audit = self._home.audit
        audit.append(audit.event(self._actor, "report read", report.id, new=facts, cutoff=report.cutoff))


def _right_to_read(report: Draft) -> Right:
    return Right.READ_CASES if report.patient_level else Right.READ_AGGREGATES


def _key(typed: str) -> str:
    return typed.strip().lower()
