"""FDA's quarterly extracts: which are missing, and where they are."""

import re

from pharos.common.errors import InputError
from pharos.common.http import Blocked, FetchError, Http
from pharos.common.progress import Progress, silent
from pharos.home import Home
from pharos.records.bookkeeping import Cursor
from pharos.records.source import Source
from pharos.settings.sources import FAERS_SITE
from pharos.sources.faers.quarters import SOURCE, Quarter, whole_quarters
from pharos.sources.fetch.download import download, links
from pharos.sources.fetch.outcome import FetchSteps
from pharos.sources.funnel import Funnel
from pharos.sources.ingest import ingest

_INDEX = "/extensions/FPD-QDE-FAERS/FPD-QDE-FAERS.html"
_LINK = re.compile(r"_ascii_(\d{4}q[1-4])\.zip", re.IGNORECASE)
_FIRST, _FIRST_MODERN = Quarter(2004, 1), Quarter(2012, 4)
# Without an index, how far back to look for the newest quarter.
_LOOK_BACK = 8


def fetch_faers(
    home: Home, *, since: Quarter | None = None, progress: Progress = silent, actor: str = "fetch"
) -> Funnel:
    """Download and ingest what is missing of the latest quarters, or of all from `since` on."""
    steps, site = FetchSteps(), home.settings.fetch.faers_url
    with home.lease("fetch", "fetch"):
        held = held_quarters(home)
        urls = _listed(site) or _probed(site, Quarter.of(home.clock().date()).after(-1), held)
        first = since or max(urls).after(1 - home.settings.fetch.quarters)
        for quarter in sorted(quarter for quarter in urls if quarter >= first and quarter not in held):
            with steps.step() as funnel:
                funnel.add(_take(home, quarter, urls[quarter], progress, actor))
    return steps.result()


def held_quarters(home: Home) -> set[Quarter]:
    """Those that were fetched, or were ingested by hand and are too large to be a sample."""
    fetched = {quarter for name in _cursor(home).partitions if (quarter := Quarter.named_in(name))}
    return fetched.union(whole_quarters(home.records.get(Source, SOURCE) or Source(id=SOURCE)))


def _cursor(home: Home) -> Cursor:
    return home.records.get(Cursor, "faers") or Cursor(id="faers")


def _take(home: Home, quarter: Quarter, url: str, progress: Progress, actor: str) -> Funnel:
    file = download(url, home.path / "downloads" / _file_name(quarter), progress)
    try:
        funnel = ingest(home, [file], progress=progress, actor=actor)
        if not any(Quarter.of(period.start) == quarter for each in funnel.extracts for period in each.periods):
            raise InputError(file, f"it holds no reports of {quarter}")
    except InputError:
        # FDA may mend it; the next fetch downloads it afresh.
        file.replace(file.with_suffix(".refused"))
        raise
    cursor = _cursor(home)
    cursor.partitions.append(str(quarter))
    home.records.save(cursor)
    return funnel


def _file_name(quarter: Quarter) -> str:
    return f"{'f' if quarter >= _FIRST_MODERN else ''}aers_ascii_{quarter.year}q{quarter.number}.zip"


def _listed(site: str) -> dict[Quarter, str]:
    """Nothing if the index cannot be had, since the quarters themselves may still be there."""
    try:
        page = Http(most_bytes=16 << 20, most_seconds=60).get(site + _INDEX)
    except Blocked:
        raise
    except FetchError:
        return {}
    found: dict[Quarter, str] = {}
    for url in links(site + _INDEX, page.body):
        if (named := _LINK.search(url)) and (quarter := Quarter.named_in(named[1])):
            # A mirror's copy of the index still names FDA's site.
            found.setdefault(quarter, url.replace(f"{FAERS_SITE}/", f"{site}/", 1))
    return found


def _probed(site: str, last_ended: Quarter, held: set[Quarter]) -> dict[Quarter, str]:
    """For a site with no index: every quarter up to the newest that is there, under its usual name."""
    http = Http()

    def url(quarter: Quarter) -> str:
        return f"{site}/content/Exports/{_file_name(quarter)}"

    for newest in (last_ended.after(-back) for back in range(_LOOK_BACK)):
        with http.open("GET", url(newest), accept=(404,)) as response:
            if response.status_code == 200:
                return {quarter: url(quarter) for quarter in _FIRST.through(newest)}
        # A quarter that we hold is missing there too, so the address must be wrong.
        if newest in held:
            break
    raise FetchError(site + _INDEX, "no FAERS quarter is listed there, or under its usual name. Check fetch.faers_url")
