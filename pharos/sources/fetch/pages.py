"""The links on a web page, as a browser would see them: none from a comment or a script."""

from html.parser import HTMLParser
from urllib.parse import urljoin


def links(url: str, page: bytes) -> list[str]:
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
