"""Which cases are one patient, within a source and across sources.

Links are computed from the cases as they are now. Only what reviewers confirmed or rejected is stored.
A case becomes a fingerprint, which the index keeps. `matching` finds the pairs worth comparing, `evidence` weighs them,
`grouping` makes patients of them, and the `Linker` does all this for the cases that it is asked about.
"""

import threading
from collections.abc import Collection
from weakref import WeakKeyDictionary

import pyarrow as pa

from pharos.duplicates.index import Store, updated_index
from pharos.duplicates.linker import Linker
from pharos.records.link import CaseKey, LinkReview
from pharos.store.cache import packs

_LINKERS = WeakKeyDictionary[Store, Linker]()
_UPDATING = threading.Lock()


def update(home: Store) -> Linker:
    """Index what is new in the log. Every question does so first, so a run need only call it to do the work early."""
    reviews = home.records.scan(LinkReview)
    decided = {(review.first, review.second): review.decisions[-1].same_patient for review in reviews}
    with _UPDATING:
        linker = _LINKERS.get(home)
        index = updated_index(home, linker.index if linker else None)
        if not (linker and linker.index is index and linker.decided == decided):
            linker = _LINKERS[home] = Linker(index, decided)
        return linker


def patients(home: Store, cases: Collection[CaseKey], *, certain: bool = False) -> dict[CaseKey, CaseKey]:
    """For each case, a key that is equal for one patient: the first of all that patient's cases, in any source.

    With `certain`, only shared numbers and reviewers' confirmations count.
    """
    found = update(home).patients(cases) if cases else {}
    return {case: patient.certain_key(case) if certain else patient.key for case, patient in found.items()}


def surplus_cases(home: Store, source: str) -> list[str]:
    """The ids to leave out of a source so that each patient has one case. It is kept until a case or a link changes."""
    linker, path = update(home), home.data_folder / "cache" / source / "surplus"
    if (pack := packs.read(path, "cases")) and pack.facts["state"] == linker.state:
        return list(pack.tables["cases"]["case_id"].to_pylist())
    ids = linker.surplus(source)
    packs.write(path, {"state": linker.state}, {"cases": pa.table({"case_id": pa.array(ids, pa.string())})})
    return ids
