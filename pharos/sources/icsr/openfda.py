"""openFDA's drug/event JSON, a report at a time: a reply or bulk file, a list of reports, or one on each line."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from pharos.common.errors import InputError
from pharos.common.streams import as_text
from pharos.sources.icsr.shape import Report

# A report of several hundred drugs, each with openFDA's annotations, has a few megabytes.
MAX_REPORT = 32 << 20
_MAX_BLOCKS = 500_000
_READ = 1 << 20
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)


def openfda_reports(stream: IO[bytes], file: object) -> Iterator[Report]:
    text = _Text(as_text(stream, _READ), file)
    lone = False
    while first := text.peek():
        if first == "[":
            yield from text.reports()
        elif lone:
            yield from text.unwrapped()
        else:
            # The object may be a reply too large to hold, so it is walked key by key.
            line, fields, lone = text.line(), dict[str, Any](), True
            for _ in text.items("{", "}"):
                key = str(text.value())
                text.expect(":")
                if key == "results" and text.peek() == "[":
                    lone = False
                    yield from text.reports()
                else:
                    fields[key] = text.value()
                if len(fields) > 1000:
                    raise InputError(file, "this is not an openFDA reply or report", line)
            if lone:
                yield fields | {"line": line, "revision": None}


class _Text:
    def __init__(self, stream: IO[str], file: object) -> None:
        self._stream, self._file = stream, file
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0

    def reports(self) -> Iterator[Report]:
        for _ in self.items("[", "]"):
            yield from self.unwrapped()

    def unwrapped(self) -> list[Report]:
        """The next value's reports. Scripts that page through the API save lists of replies."""
        line, value = self.line(), self.value()
        found = value["results"] if isinstance(value, dict) and isinstance(value.get("results"), list) else [value]
        for report in found:
            if not isinstance(report, dict):
                raise InputError(self._file, "a report was expected here", line)
            report["line"], report["revision"] = line, None
        return list(found)

    def items(self, opening: str, closing: str) -> Iterator[None]:
        self.expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self.expect(",")
        self._at += 1

    def expect(self, mark: str) -> None:
        if not (found := self.peek()):
            raise InputError(self._file, "this JSON is cut short", self.line())
        if found != mark:
            raise InputError(self._file, f"this is not valid JSON: {mark!r} was expected", self.line())
        self._at += 1

    def peek(self) -> str:
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def value(self) -> Any:
        self.peek()
        # A number that the buffer cuts in two would parse.
        if len(self._text) - self._at < 1024:
            self._more()
        while True:
            try:
                value, self._at = _DECODER.raw_decode(self._text, self._at)
                return value
            except RecursionError:
                raise InputError(self._file, "this JSON is nested too deeply", self.line()) from None
            except json.JSONDecodeError as error:
                line = self.line() + self._text.count("\n", self._at, error.pos)
                blocks = self._text.count("[", self._at) + self._text.count("{", self._at)
                if len(self._text) - self._at > MAX_REPORT or blocks > _MAX_BLOCKS:
                    cause = (
                        f"this is not valid JSON, or a report is over {MAX_REPORT >> 20} MB or {_MAX_BLOCKS:,} blocks"
                    )
                    raise InputError(self._file, cause, line) from None
                if not self._more():
                    raise InputError(self._file, f"this JSON is cut short or not valid ({error.msg})", line) from None

    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _more(self) -> bool:
        """At least doubles what is held, so that a large report is parsed only a few times."""
        self.line()
        more = self._stream.read(max(_READ, len(self._text) - self._at))
        self._text, self._at, self._counted = self._text[self._at :] + more, 0, 0
        return bool(more)
