"""Taking identifiers out of case text before it leaves. Where that cannot be done, the text does not leave."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from pharos.common.errors import PharosError

if TYPE_CHECKING:
    from pharos.home import Home
    from pharos.store.dataset import Dataset

WITHHELD = "[withheld: it could not be de-identified]"


class Unavailable(PharosError):
    """The extra, or the spaCy pipeline that the settings name, is not installed."""


def deidentify(home: "Home", text: str, dataset: "Dataset | None" = None) -> str:
    """The text with a tag such as `[NAME]` for each identifier. Names of drugs and reactions in `dataset` are kept."""
    if not (find_spec("presidio_analyzer") and find_spec("english_words")):
        raise Unavailable("De-identification needs an extra: pip install 'pharos[deidentify]'.")
    from pharos.evidence.deidentify.redaction import identifiers, redacted
    from pharos.evidence.narratives.extraction import extractor

    return redacted(text, identifiers(text, extractor(dataset) if dataset else None, home.settings.deidentify.model))


def outgoing(home: "Home", text: str | None, dataset: "Dataset | None" = None) -> str | None:
    """What may stand for this text in an export or a prompt: the de-identified text, or else a note."""
    try:
        return text and deidentify(home, text, dataset)
    except Unavailable:
        return WITHHELD
