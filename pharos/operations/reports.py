"""One person's work on documents, as the command line, the console and `Pharos.reports` all do it."""

from collections.abc import Mapping, Sequence
from datetime import date
from os import PathLike
from pathlib import Path

from pharos.accounts.rights import Principal, Role
from pharos.accounts.users import find_account, principal_of
from pharos.agents import scribe
from pharos.agents.pipeline import renewed
from pharos.common.errors import UsageError
from pharos.common.files import check_ending, replacing
from pharos.common.tables.write import write_table
from pharos.common.wording import product_key
from pharos.documents import approval, store, writing
from pharos.documents.outdated import outdated
from pharos.documents.render import render
from pharos.documents.sections import Section, pick
from pharos.documents.series import MOST_CASES
from pharos.documents.waiting import Waiting, waiting_for
from pharos.documents.writing import Changes, Entry
from pharos.home import Home
from pharos.operations.current import current_signal
from pharos.records.draft import FORM_NAMES, Answer, Draft, Form
from pharos.records.signal import Signal, bulk
from pharos.review.raising import find_product


class Reports:
    """A report is named by its id. Without the `-v2`, that means its latest version. Signing is the console's."""

    def __init__(self, home: Home, actor: str) -> None:
        self._home = home
        self._actor = actor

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
        """As `pharos report`."""
        if form not in FORM_NAMES:
            raise UsageError(f"There is no document `{form}`. Choose from: {', '.join(FORM_NAMES)}.")
        if case and form not in ("medwatch", "cioms"):
            raise UsageError("Only a MedWatch or CIOMS form is about a case.")
        if (since or until) and form != "psur":
            raise UsageError("Only a PSUR has an interval.")
        about = self._signal(signal) if signal else None
        if about and product_key(product or about.drug) != about.drug:
            raise UsageError(f"{about.id} is about {about.drug}.")
        # A PSUR covers the signals of every source, and a signal can be raised on another source's case.
        if about and source and source.lower() != about.source and not (case or form == "psur"):
            raise UsageError(f"{about.id} is in source {about.source or '(none)'}.")
        if about:
            product, source = about.drug, source or about.source or None
        if form == "psur" and product:
            return self._psur(product, source, _day(since), _day(until))
        if case and (form == "medwatch" or form == "cioms"):
            return scribe.case_form(self._home, form, case, self._actor, source, product, signal=about)
        if not about:
            needed = {"psur": "a product", "medwatch": "a case or a signal", "cioms": "a case or a signal"}
            raise UsageError(f"A {FORM_NAMES[form]} needs {needed.get(form, 'a signal')}.")
        return self._about(form, about, limit)

    def redraft(self, report: str) -> Draft:
        """Draft it again from today's data and reviews. Its text stays. An approved report gets a new version."""
        last = self.get(report)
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

    def get(self, report: str) -> Draft:
        return store.find(self._home, report)

    def outdated(self, report: str) -> str | None:
        """Why it should be drafted again, if data or decisions have come since."""
        return outdated(self._home, self.get(report))

    def find(self, words: str = "", *, signal: str | None = None, product: str | None = None) -> list[Draft]:
        """Every version, the newest first, without its content."""
        return store.search(self._home, words, signal_id=signal, drug=product)

    def sections(self, report: str, keys: Sequence[str] = ()) -> list[Section]:
        """Each gap, or those with these keys, with its state, its text and its history."""
        found = self.get(report)
        if found.edits:
            facts = {"format": "sections", "state": found.state}
            self._home.audit.append(self._home.audit.event(self._actor, "report read", found.id, new={**facts}))
        return pick(store.sections_of(found), list(map(_key, keys))) if keys else store.sections_of(found)

    def write(self, report: str, texts: Mapping[str, str]) -> Draft:
        """Write the sections with these keys. An empty text makes one a gap again."""
        return self.save(report, Changes({_key(key): Entry(text) for key, text in texts.items()}))

    def mark(self, report: str, answer: Answer, reason: str, keys: Sequence[str] = ()) -> Draft:
        """As `unknown` or `not applicable`. With no keys, every section that is still empty, conclusions aside."""
        if answer not in ("unknown", "not applicable"):
            raise UsageError(f"A section can be marked unknown or not applicable, not `{answer}`.")
        entry = Entry(reason, answer)
        return self.save(report, Changes(dict.fromkeys(map(_key, keys), entry), rest=None if keys else entry))

    def confirm(self, report: str, keys: Sequence[str] = ()) -> Draft:
        """Say that text still holds, though its figures have moved. With no keys, all such, conclusions aside."""
        return self.save(report, Changes({}, [_key(key) for key in keys], confirm_rest=not keys))

    def save(self, report: str, changes: Changes) -> Draft:
        return writing.write(self._home, self.get(report).id, changes, self._actor)

    def submit(self, report: str) -> Draft:
        return approval.submit(self._home, self.get(report).id, self._actor)

    def send_back(self, report: str, reason: str) -> Draft:
        return approval.send_back(self._home, self.get(report).id, self._actor, reason)

    def waiting(self) -> list[Waiting]:
        """What waits for this person. One without an account can write, but not approve."""
        account = find_account(self._home, self._actor)
        return waiting_for(self._home, principal_of(account) if account else Principal(self._actor, Role.REVIEWER))

    def export(self, report: str, path: str | PathLike[str]) -> None:
        """To a .pdf or .docx file."""
        found, file = self.get(report), Path(path).expanduser()
        check_ending(file, (".pdf", ".docx"))
        with replacing(file) as scratch:
            scratch.write_bytes(
                render(self._home, found, "pdf" if file.suffix.lower() == ".pdf" else "docx", self._actor)
            )

    def export_listing(self, signal: str, path: str | PathLike[str]) -> None:
        """A signal's line listing, to an .xlsx or .csv file."""
        write_table(scribe.line_listing(self._home, self._signal(signal), self._actor), Path(path).expanduser())

    def _about(self, form: Form, signal: Signal, limit: int, anew: bool = False) -> Draft:
        if form == "medwatch" or form == "cioms":
            return scribe.signal_forms(self._home, form, signal, self._actor, limit, anew=anew)
        return (scribe.assessment if form == "assessment" else scribe.summary)(
            self._home, signal, self._actor, anew=anew
        )

    def _psur(
        self, product: str, source: str | None, since: date | None, until: date | None, anew: bool = False
    ) -> Draft:
        drug = find_product(self._home, product, [self._home.dataset(source)]).key
        listed = self._home.records.scan(Signal, bulk(), drug=drug)
        renewed(self._home, scribe.ever_validated(self._home, listed))
        return scribe.psur(self._home, drug, self._actor, source, since, until, anew=anew)

    def _signal(self, signal_id: str) -> Signal:
        return current_signal(self._home, signal_id)


def _key(typed: str) -> str:
    return typed.strip().lower()


def _day(value: date | str | None) -> date | None:
    try:
        return date.fromisoformat(value) if isinstance(value, str) else value
    except ValueError:
        raise UsageError(f"Write a date as 2026-06-30, not {value!r}.") from None
