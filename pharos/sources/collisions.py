"""What goes wrong when two senders use the same case ids: cases are overwritten, and deaths are dropped."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.arrays import Mask, holds
from pharos.common.errors import InputError
from pharos.records.cases.selection import AnyOf, Selection
from pharos.records.source import Ingested
from pharos.store.held import HeldCases
from pharos.store.log import LogChange

_FACTS = ("version", "report_date", "sex", "age_years", "country", "all_drugs", "terms")
# A follow-up may correct any one fact. A file is refused when at least so many of the cases that it replaces, and at
# least this share of them, differ by more. Both are guesses.
_MANY, _SHARE = 3, 0.5
_SAMPLE = 5000


def refuse_unrelated(change: LogChange, extracts: Sequence[Ingested]) -> None:
    before, after = change.replacements
    sample = np.random.default_rng(0).permutation(len(after))[:_SAMPLE]
    old, new = (change.read(rows[sample], _FACTS) for rows in (before, after))
    size = change.last_position + 1
    replaced, sampled, unrelated = (
        np.bincount(change.positions[rows], minlength=size)
        for rows in (after, after[sample], after[sample][_are_unrelated(old, new)])
    )
    for extract in extracts:
        if unrelated[at := extract.position] >= max(_MANY, _SHARE * sampled[at]):
            raise InputError(
                extract.name,
                f"it would replace {replaced[at]:,} cases of source {change.source}, and "
                f"{unrelated[at] / sampled[at]:.0%} of them differ so much in dates, patient, drugs or reactions that "
                "they seem to be other cases with the same ids. Nothing was changed. "
                "Give another sender's cases a source of their own with --source. "
                "If these are follow-ups, ingest the file with --force",
            )


def _are_unrelated(old: pa.Table, new: pa.Table) -> Mask:
    """Each fact on which two rows differ counts one. A higher version number and the same age each take one away."""
    old, new = (pa.record_batch([c.combine_chunks() for c in each.columns], each.schema) for each in (old, new))
    years_apart = pc.abs(pc.subtract(old["age_years"], new["age_years"]))
    differences = [
        *(holds(pc.not_equal(old[name], new[name])) for name in ("report_date", "sex", "country")),
        holds(pc.greater(years_apart, 2)),
        *(_share_nothing(old[name], new[name]) for name in ("all_drugs", "terms")),
    ]
    likenesses = [holds(pc.greater(new["version"], old["version"])), holds(pc.equal(years_apart, 0))]
    return np.asarray(np.sum(differences, axis=0) - np.sum(likenesses, axis=0) >= 2)


def _share_nothing(one: pa.ListArray, other: pa.ListArray) -> Mask:
    pairs = zip(one.to_pylist(), other.to_pylist(), strict=True)
    return np.array([bool(a and b and set(a).isdisjoint(b)) for a, b in pairs], np.bool_)


def deaths_dropped(store: HeldCases, change: LogChange) -> int:
    """Cases with a fatal row that is dropped for its withdrawn id. A row that the log has already is no loss."""

    def fatal(rows: pa.Table) -> set[tuple[object, ...]]:
        return {(*map(row.get, identity),) for row in rows.to_pylist() if "DE" in (row["outcomes"] or ())}

    identity = ("case_id", "version", "latest_date")
    if not (dropped := fatal(change.read(change.blocked, [*identity, "outcomes"]))):
        return 0
    logged = Selection(change.source, scope="log").where(AnyOf("case_id", (str(row[0]) for row in dropped)))
    return len({row[0] for row in dropped - fatal(store.find(logged, [*identity, "outcomes"]))})
