"""Whether anything is new since the last run. This asks for no case and loads no heavy library."""

import hashlib
from contextlib import suppress

from pharos.evidence import labels
from pharos.home import Home
from pharos.records.source import Source
from pharos.records.watch import Watch
from pharos.settings.products import VocabularySettings

_DEFINITION = {"synonyms", "brand_only", "targeted", "launched"}


def current_watch(home: Home, source: Source) -> Watch:
    """What a run would see now."""
    settings = home.settings
    rules = settings.model_dump_json(include={"detection", "tiers", "statistics"}) + labels.fingerprint(home)
    return Watch(
        id=source.id,
        data_cut=source.data_cut,
        cutoff=source.cutoff,
        extracts=[extract.fingerprint for extract in source.extracts],
        coverage=source.coverage,
        products={product.key: _digest(product.model_dump_json(include=_DEFINITION)) for product in settings.products},
        rules=_digest(f"{rules} {_vocabulary(settings.vocabulary)} {home.name_files.fingerprint} {source.background}"),
        other_sources=_digest(repr([(o.data_cut, o.background) for o in home.sources() if o.id != source.id])),
    )


def is_new(seen: Watch | None, now: Watch) -> bool:
    return (
        rules_changed(seen, now)
        or seen is None
        or (seen.data_cut, seen.other_sources) != (now.data_cut, now.other_sources)
    )


def rules_changed(seen: Watch | None, now: Watch) -> bool:
    """Then any signal may be out of date, and not only those that new cases touch."""
    return seen is None or (seen.rules, seen.products) != (now.rules, now.products)


def _vocabulary(settings: VocabularySettings) -> str:
    """By content, so that moving the home or touching a file is no change."""
    digest = hashlib.sha256(settings.model_dump_json(include={"scope", "groups", "builtin"}).encode())
    releases = sorted(settings.meddra.rglob("*.[aA][sS][cC]")) if settings.meddra else []
    for path in filter(None, (settings.queries, settings.dme, *releases)):
        # Loading the vocabulary says what is wrong with a file that cannot be read.
        with suppress(OSError):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
