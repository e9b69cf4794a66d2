"""A signal's files and links."""

from datetime import datetime
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Body, Response, UploadFile

from pharos.console.context import CaseReader, Reviewer
from pharos.console.forms import FormText, saved
from pharos.console.schemas import Schema
from pharos.review import attachments

router = APIRouter(prefix="/signals/{signal_id}")
api = APIRouter(prefix="/api/v1/signals/{signal_id}", tags=["v1"])


class AttachmentRow(Schema):
    id: str
    name: str
    url: str | None
    size: int
    sha256: str | None
    at: datetime
    actor: str


@router.post("/attachments")
def attach(desk: Reviewer, signal_id: str, file: UploadFile | None = None, link: FormText = "") -> Response:
    if not (file and file.filename):
        attachments.attach_link(desk.home, signal_id, link, desk.who)
    else:
        # The link is checked first, so that a refusal saves neither.
        url = link.strip() and attachments.checked_link(link)
        attachments.attach_file(desk.home, signal_id, file.filename, file.file.read(), desk.who)
        if url:
            attachments.attach_link(desk.home, signal_id, url, desk.who)
    return saved(desk.request, "It is attached.")


@router.get("/attachments/{attachment_id}/file")
@api.get("/attachments/{attachment_id}/file")
def read_attachment(desk: CaseReader, signal_id: str, attachment_id: str) -> Response:
    """Always as a download, so that a page or a script in it is never run."""
    attachment = attachments.find_attachment(desk.home.records, desk.signal(signal_id).id, attachment_id)
    content = attachments.read_file(desk.home, attachment, desk.who.name)
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(attachment.name, safe='')}"}
    return Response(content, media_type="application/octet-stream", headers=headers)


@router.post("/attachments/{attachment_id}/remove")
def remove(desk: Reviewer, signal_id: str, attachment_id: str, reason: FormText = "") -> Response:
    attachments.remove(desk.home, signal_id, attachment_id, reason, desk.who)
    return saved(desk.request, "It is removed.")


@api.get("/attachments", response_model=list[AttachmentRow])
def list_attachments(desk: CaseReader, signal_id: str) -> object:
    return [each for each in attachments.attachments(desk.home.records, desk.signal(signal_id).id) if not each.removed]


@api.post("/files", response_model=AttachmentRow)
def attach_file(desk: Reviewer, signal_id: str, file: UploadFile) -> object:
    return attachments.attach_file(desk.home, signal_id, file.filename or "", file.file.read(), desk.who)


@api.post("/links", response_model=AttachmentRow)
def attach_link(
    desk: Reviewer, signal_id: str, url: Annotated[str, Body()], name: Annotated[str, Body()] = ""
) -> object:
    return attachments.attach_link(desk.home, signal_id, url, desk.who, name)


@api.post("/attachments/{attachment_id}/remove", response_model=AttachmentRow)
def remove_attachment(
    desk: Reviewer, signal_id: str, attachment_id: str, reason: Annotated[str, Body(embed=True)]
) -> object:
    return attachments.remove(desk.home, signal_id, attachment_id, reason, desk.who)
