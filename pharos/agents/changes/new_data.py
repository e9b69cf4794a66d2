"""Whether anything is new since the last run. This asks for no case and loads no heavy library."""

import hashlib
from contextlib import suppress

from pharos.evidence import labels
from pharos.home import Home
from pharos.records.source import Source
from pharos.records.watch import Watch
from pharos.settings.products import VocabularySettings

_DEFINITION = {"name", "synonyms", "brand_only", "targeted", "launched"}


def is_new(home: Home, source: Source) -> bool:
    watch = home.records.get(Watch, source.id)
    return not (watch and watch.has_seen(source) and watch.rules == rules_fingerprint(home, source))


def rules_fingerprint(home: Home, source: Source) -> str:
    """Of all that a run goes by, apart from the cases."""
    settings = home.settings
    parts = [
        settings.model_dump_json(include={"detection", "tiers", "statistics"}),
        *sorted(product.model_dump_json(include=_DEFINITION) for product in settings.products),
        labels.fingerprint(home),
        vocabulary_fingerprint(settings.vocabulary),
        home.name_files.fingerprint,
        str(source.background),
    ]
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def vocabulary_fingerprint(settings: VocabularySettings) -> str:
    """By content, so that moving the home or touching a file is no change."""
    digest = hashlib.sha256(settings.model_dump_json(include={"scope", "groups", "builtin"}).encode())
    releases = sorted(settings.meddra.rglob("*.[aA][sS][cC]")) if settings.meddra else []
    for path in filter(None, (settings.queries, settings.dme, *releases)):
        # Loading the vocabulary says what is wrong with a file that cannot be read.
        with suppress(OSError):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
