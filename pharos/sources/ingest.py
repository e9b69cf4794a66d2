"""An ingest: recognise the files, read them all to the end, and only then change the store."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from pathlib import Path

from pharos.common.errors import EngineError, InputError, NotFound, UsageError
from pharos.common.files import scratch_folder
from pharos.common.progress import Progress, silent
from pharos.common.wording import some
from pharos.home import Home
from pharos.records.source import Ingested, Source
from pharos.settings import Settings
from pharos.settings.sources import SOURCE_NAME
from pharos.sources.batch import Batch
from pharos.sources.extract import Extract
from pharos.sources.funnel import Funnel
from pharos.sources.members import Member, members
from pharos.sources.readers import FORMATS, READERS
from pharos.sources.refusal import Causes
from pharos.sources.tabular.reader import table_extracts


def ingest(
    home: Home,
    paths: Sequence[Path],
    *,
    source: str | None = None,
    until: date | None = None,
    force: bool = False,
    progress: Progress = silent,
    actor: str = "ingest",
) -> Funnel:
    """Store the cases in these files, folders and zips. `until` is the last day that they cover, if it is earlier.

    `force` stores a file even if it seems to replace cases with unrelated ones.
    """
    extracts, unread = recognise(paths, home.settings)
    for extract in extracts:
        extract.source = source or extract.source
    funnel = store(home, extracts, until=until, force=force, progress=progress, actor=actor)
    funnel.not_read = list(map(str, unread))
    return funnel


def recognise(paths: Sequence[Path], settings: Settings) -> tuple[list[Extract], list[Member]]:
    """The extracts, and the files that no reader took. Each path must lead to an extract."""
    left, extracts = members(paths), []
    for reader in READERS:
        extracts += reader(left, settings)
        taken = {member for extract in extracts for member in extract.members}
        left = [member for member in left if member not in taken]
    files = {member.file.resolve() for member in taken}
    reached = files.union(*(file.parents for file in files))
    for path in paths:
        if path.resolve() not in reached:
            # Had the user named a table in this zip or folder, the error would say which columns it lacks.
            table_extracts([replace(member, named=True) for member in members([path])], settings)
            holds = path.is_dir() or path.suffix.lower() == ".zip"
            raise InputError(path, f"{'nothing in it is' if holds else 'this is not'} {FORMATS}")
    return extracts, left


def store(
    home: Home,
    extracts: Sequence[Extract],
    *,
    until: date | None = None,
    force: bool = False,
    progress: Progress = silent,
    actor: str = "ingest",
) -> Funnel:
    """Store those of the extracts that their sources do not hold yet."""
    names = [_source_name(extract.source) for extract in extracts]
    batches: dict[str, Batch] = {}
    funnel = Funnel()
    # Beside the store, so that storing a file is a rename.
    with _changing(home), scratch_folder(home.data_folder / "staging") as scratch:
        with Causes() as causes:
            for done, (name, extract) in enumerate(zip(names, extracts, strict=True)):
                progress("Reading", done, len(extracts))
                if name not in batches:
                    source = home.records.get(Source, name) or Source(id=name, background=extract.background)
                    batches[name] = Batch(home, source, actor)
                with causes.caught():
                    batches[name].read(extract, scratch, until)
        progress("Reading", len(extracts), len(extracts))
        for batch in batches.values():
            batch.plan(scratch, force)
        for batch in batches.values():
            funnel.add(batch.commit(progress))
    return funnel


def abandon(home: Home, actor: str) -> Funnel:
    """Give up every interrupted ingest, for when its files are gone."""
    funnel = Funnel()
    with _changing(home):
        for source in home.sources():
            if source.unfinished:
                funnel.add(Batch(home, source, actor).abandon(source.unfinished))
    return funnel


def undo(home: Home, file: Path, *, source: str | None = None, actor: str = "ingest") -> Funnel:
    """Take back a file of a source's latest ingest, with any that the same ingest stored after it."""
    with _changing(home):
        sources = [each for each in home.records.scan(Source) if each.id == (source or each.id).lower()]
        found = [(each, entries) for each in sources if (entries := _to_undo(each, file))]
        if len(found) > 1:
            names = ", ".join(each.id for each, _ in found)
            raise UsageError(f"{file} is in the latest ingest of {names}. Name one source.", options="--source")
        if not found:
            raise _not_undone(sources, file)
        return Batch(home, found[0][0], actor).undo(found[0][1])


def _to_undo(source: Source, file: Path) -> list[Ingested]:
    if interrupted := _named(source.unfinished, file):
        return interrupted
    logged = [each for each in source.extracts if each.position > len(source.before_log)]
    latest = [each for each in logged if each.first_position == logged[-1].first_position]
    return latest[latest.index(named[0]) :] if (named := _named(latest, file)) else []


def _named(extracts: Sequence[Ingested], file: Path) -> list[Ingested]:
    """Those that lay in this file or folder, or else in one with its name. It need not exist any more."""

    def paths(extract: Ingested) -> list[Path]:
        # A name may go on with a zip's entry after a colon, or with a quarter in brackets.
        path = Path(re.sub(r"(?i)(?<=\.zip):| (?=\(\d{4}Q\d\)$)", "/", extract.name))
        return [path, *path.parents[:-1]]

    exact = [each for each in extracts if file.absolute() in map(Path.absolute, paths(each))]
    return exact or [each for each in extracts if file.name in (path.name for path in paths(each))]


def _not_undone(sources: Sequence[Source], file: Path) -> UsageError:
    for source in sources:
        if named := _named(source.extracts, file):
            if named[-1].position <= len(source.before_log):
                return UsageError(f"{file} was ingested by an older PHAROS, which kept nothing to go back to.")
            later = some([each.name for each in reversed(source.extracts) if each.position > named[-1].position])
            return UsageError(
                f"Only the latest ingest of source {source.id} can be taken back, and {later} came after {file}. "
                "Take those back first, the newest first, and ingest them again afterwards."
            )
    return NotFound(f"No stored file is named {file}. `pharos status` shows the sources.")


def _source_name(name: str) -> str:
    if not re.fullmatch(SOURCE_NAME, name):
        raise UsageError(f"{name!r} cannot name a source. Use up to 40 letters, digits, hyphens and underscores.")
    return name.lower()


@contextmanager
def _changing(home: Home) -> Iterator[None]:
    try:
        with home.lease("cases", "ingest"):
            home.audit.recover(Source)
            yield
    except MemoryError:
        raise EngineError(
            "The ingest ran out of memory; a FAERS quarter needs up to 2 GB. Free some, then repeat it."
        ) from None
    except OSError as error:
        raise EngineError(
            f"The ingest stopped: {error}. Nothing stored is lost. See that {home.data_folder} can be written to and "
            "has room, then run the same command again."
        ) from error
