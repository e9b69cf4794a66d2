"""How any message names a signal, and lists many."""

from collections.abc import Callable, Iterable, Sequence
from datetime import date

from pharos.common.wording import counted, figure
from pharos.records.figures import Tier
from pharos.records.message import Line, Part
from pharos.records.signal import Signal

_CASES = {"deaths": "death", "lot": "serious case"}


class Wording:
    """Builds the links and lists of a message. `lines` is the most that a list shows by default."""

    def __init__(self, console_url: str, lines: int) -> None:
        self.console = console_url
        self.lines = lines

    def link(self, signal: Signal) -> str:
        return f"{self.console}/signals/{signal.id}"

    def listing(
        self, heading: str, signals: Sequence[Signal], text: Callable[[Signal], str], limit: int | None = None
    ) -> list[Part]:
        """As `part`, with a line for each signal."""
        shown = signals[: limit or self.lines]
        lines = [Line(label=title(each), text=f"{text(each)} ({each.id})", link=self.link(each)) for each in shown]
        return _part(heading, lines, len(signals))

    def part(self, heading: str, lines: list[Line], limit: int | None = None) -> list[Part]:
        """A list of one part, with the first `limit` lines and a count of the rest. Without lines, it is empty."""
        return _part(heading, lines[: limit or self.lines], len(lines))


def _part(heading: str, shown: list[Line], total: int) -> list[Part]:
    more = [Line(text=f"and {total - len(shown):,} more")] * (total > len(shown))
    return [Part(heading=heading, lines=shown + more)] if shown else []


def title(signal: Signal) -> str:
    return f"{signal.drug} – {finding(signal)}"


def brief(signal: Signal, *, recent: bool = True) -> str:
    """A signal's figures in one line. With `recent`, they include the cases of its rise."""
    measures, rise = signal.measures, signal.rise
    facts = [cases_against(signal, measures.cases, measures.expected)]
    if measures.prr is not None:
        facts.append(f"PRR {figure(measures.prr)}")
    if recent and rise and rise.cases != measures.cases:
        facts.append(f"{rise.cases:,} since {rise.start}")
    if signal.deaths and signal.level != "deaths":
        facts.append(f"{signal.deaths:,} fatal")
    return ", ".join(facts)


def tiered(signal: Signal) -> str:
    return brief(signal) if signal.badge is Tier.NONE else f"{signal.badge}, {brief(signal)}"


def cutoffs(sources: Iterable[tuple[str, date | None]]) -> str:
    """The footer that says how far each source's data goes."""
    latest = dict(sorted((source, cutoff) for source, cutoff in sources if cutoff))
    return "Data: " + ("; ".join(f"{source}, up to {cutoff}" for source, cutoff in latest.items()) or "undated")


def finding(signal: Signal) -> str:
    """What a signal is about, without its product."""
    if signal.level == "lot":
        return f"serious cases of lot {signal.reaction.removeprefix('LOT ')}"
    return "deaths of any cause" if signal.level == "deaths" else signal.reaction


def cases_against(signal: Signal, cases: int, expected: float | None = None) -> str:
    observed = counted(cases, _CASES.get(signal.level, "case"))
    return observed if expected is None else f"{observed} against {figure(expected)} expected"
