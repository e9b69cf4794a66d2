"""Finding the links on a download page, and downloading a zip. A cut download is resumed, and each is tested."""

from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urljoin

import requests

from pharos.common.errors import InputError
from pharos.common.files import move
from pharos.common.http import FetchError, Http, Interrupted, retried
from pharos.common.progress import Progress, silent
from pharos.sources.members import verify_zip

_LARGEST = 2 << 30
_LONGEST = 4 * 3600
_MOST_RESUMES = 50


def download(url: str, file: Path, progress: Progress = silent) -> Path:
    if not file.exists():
        file.parent.mkdir(parents=True, exist_ok=True)
        retried(_Download(url, file, progress).attempt)
    return file


class _Download:
    def __init__(self, url: str, file: Path, progress: Progress) -> None:
        self._http = Http(most_bytes=_LARGEST, most_seconds=_LONGEST)
        self._url = url
        self._file = file
        self._progress = progress
        self._part = file.with_name(f".{file.name}.part")
        # Holds the ETag or date of the file being downloaded, so that a resume cannot mix two editions.
        self._edition = file.with_name(f".{file.name}.edition")

    @property
    def _held(self) -> int:
        return self._part.stat().st_size if self._part.exists() else 0

    def attempt(self) -> None:
        # A cut after some progress does not count as a retry, so that a poor connection can still finish.
        for left in reversed(range(_MOST_RESUMES)):
            held = self._held
            try:
                self._receive()
                break
            except Interrupted:
                if self._held <= held or not left:
                    raise
            except FetchError:
                if self._held > held:
                    self._discard()
                raise
        self._accept()

    def _receive(self) -> None:
        held, headers = self._held, {"Accept-Encoding": "identity"}
        if held:
            headers["Range"] = f"bytes={held}-"
            if self._edition.exists() and (edition := self._edition.read_text("latin-1")):
                headers["If-Range"] = edition
        with self._http.open("GET", self._url, accept=(206, 416), headers=headers) as response:
            if response.status_code == 200:
                held = 0
                self._edition.write_text(_edition(response), "latin-1")
            elif not response.headers.get("Content-Range", "").startswith(f"bytes {held}-"):
                self._discard()
                raise Interrupted(self._url, "the server would not go on from where the download was cut")
            total = held + (response.raw.length_remaining or 0)
            with self._part.open("ab" if held else "wb") as part:
                for chunk in self._http.body(response):
                    if not held and not b"PK".startswith(chunk[:2]):
                        raise FetchError(self._url, "the server sent something other than a zip, such as an error page")
                    held += part.write(chunk)
                    self._progress(self._file.name, held, max(held, total))

    def _accept(self) -> None:
        try:
            verify_zip(self._part)
        except InputError as error:
            self._discard()
            raise Interrupted(self._url, str(error).partition(f"{self._part}:")[2].strip()) from None
        move(self._part, self._file)
        self._discard()

    def _discard(self) -> None:
        self._part.unlink(missing_ok=True)
        self._edition.unlink(missing_ok=True)


def _edition(response: requests.Response) -> str:
    """`If-Range` takes no weak ETag."""
    tag = response.headers.get("ETag", "")
    return tag if tag.startswith('"') else response.headers.get("Last-Modified", "")


def links(url: str, page: bytes) -> list[str]:
    """As a browser would see them: none from a comment or a script."""
    parser = _Links()
    parser.feed(page.decode(errors="replace"))
    parser.close()
    return [urljoin(url, target) for target in parser.targets]


class _Links(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.targets: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.targets += [value.strip() for name, value in attrs if tag == "a" and name == "href" and value]
