"""The ask box. Its tools hold the asker's rights, and the calls behind each answer are shown."""

from fastapi import APIRouter, Response

from pharos.ask import MAX_QUESTION, Answer, ask
from pharos.common.errors import PharosError
from pharos.console.context import Desk, Viewer
from pharos.console.forms import FormText
from pharos.console.pages import page

router = APIRouter()


@router.get("/ask")
def ask_page(desk: Viewer) -> Response:
    return _show(desk)


# A question may be about a patient, so it is posted and stays out of addresses.
@router.post("/ask")
def answer_question(desk: Viewer, question: FormText = "", source: FormText = "") -> Response:
    try:
        return _show(desk, question, source, answer=ask(desk.home, desk.who, question, source or None))
    except PharosError as error:
        return _show(desk, question, source, error=error)


def _show(
    desk: Desk, question: str = "", source: str = "", answer: Answer | None = None, error: PharosError | None = None
) -> Response:
    return page(
        desk.request,
        "ask",
        error,
        question=question,
        longest=MAX_QUESTION,
        answer=answer,
        source=source,
        sources=[each.id for each in desk.home.sources()],
        product=next(iter(desk.products), None),
    )
