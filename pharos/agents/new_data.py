"""What is new since the last run. This asks for no case and loads no heavy library."""

import hashlib
from contextlib import suppress
from datetime import date

from pharos.evidence import labels
from pharos.home import Home
from pharos.records.source import Source
from pharos.records.watch import Watch
from pharos.settings.products import VocabularySettings

# A daily file that arrives late is not older history.
_OLDER_HISTORY_DAYS = 28


def current_watch(home: Home, source: Source) -> Watch:
    """What a run would see now."""
    settings = home.settings
    rules = settings.model_dump_json(include={"detection", "tiers", "statistics"}) + labels.fingerprint(home)
    return Watch(
        id=source.id,
        data_cut=source.data_cut,
        cutoff=source.cutoff,
        covered_days=_covered_days(source, date.max),
        vocabulary=_vocabulary(settings.vocabulary),
        products={
            product.key: _digest(repr((sorted(map(str.upper, product.synonyms)), product.brand_only)))
            for product in settings.products
        },
        rules=_digest(rules + repr([(other.data_cut, other.background) for other in home.sources()])),
    )


def is_new(seen: Watch | None, now: Watch) -> bool:
    return seen is None or seen.model_dump(exclude={"warnings"}) != now.model_dump(exclude={"warnings"})


def baseline_products(seen: Watch | None, now: Watch, source: Source) -> set[str]:
    """Those whose past is being seen for the first time, or in a new light. Nothing in it is news."""
    if seen is None or seen.cutoff is None or seen.vocabulary != now.vocabulary:
        return set(now.products)
    if _covered_days(source, seen.cutoff) - seen.covered_days >= _OLDER_HISTORY_DAYS:
        return set(now.products)
    return {name for name, definition in now.products.items() if seen.products.get(name) != definition}


def _covered_days(source: Source, until: date) -> int:
    return sum(max((min(period.end, until) - period.start).days + 1, 0) for period in source.coverage)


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
