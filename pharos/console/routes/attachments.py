"""A signal's files and links."""

from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Body, Form, Response, UploadFile

from pharos.common.errors import UsageError
from pharos.console.context import CaseReader, Desk, Reviewer
from pharos.console.forms import saved
from pharos.console.review_schemas import AttachmentRow
from pharos.records.attachment import Attachment
from pharos.review import attachments

router = APIRouter(prefix="/signals/{signal_id}")
api = APIRouter(prefix="/api/v1/signals/{signal_id}", tags=["v1"])
Text = Annotated[str, Form()]


@router.post("/attachments")
def attach(desk: Reviewer, signal_id: str, file: UploadFile | None = None, link: Text = "") -> Response:
    id = desk.signal(signal_id).id
    if not (file and file.filename):
        attachments.attach_link(desk.home, id, link, desk.who.name)
    elif link.strip():
        raise UsageError("Attach a file or a link, one at a time.")
    else:
        attachments.attach_file(desk.home, id, file.filename, file.file.read(), desk.who.name)
    return saved(desk.request, "It is attached.")


@router.get("/attachments/{attachment_id}/file")
@api.get("/attachments/{attachment_id}/file")
def read_attachment(desk: CaseReader, signal_id: str, attachment_id: str) -> Response:
    """Always as a download, so that a page or a script in it is never run."""
    attachment = _find(desk, signal_id, attachment_id)
    content = attachments.read_file(desk.home, attachment, desk.who.name)
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(attachment.name, safe='')}"}
    return Response(content, media_type="application/octet-stream", headers=headers)


@router.post("/attachments/{attachment_id}/remove")
def remove(desk: Reviewer, signal_id: str, attachment_id: str, reason: Text = "") -> Response:
    attachments.remove(desk.home, _find(desk, signal_id, attachment_id), reason, desk.who.name)
    return saved(desk.request, "It is removed.")


@api.get("/attachments", response_model=list[AttachmentRow])
def list_attachments(desk: CaseReader, signal_id: str) -> object:
    return [each for each in attachments.attachments(desk.home.records, desk.signal(signal_id).id) if not each.removed]


@api.post("/files", response_model=AttachmentRow)
def attach_file(desk: Reviewer, signal_id: str, file: UploadFile) -> object:
    id = desk.signal(signal_id).id
    return attachments.attach_file(desk.home, id, file.filename or "", file.file.read(), desk.who.name)


@api.post("/links", response_model=AttachmentRow)
def attach_link(
    desk: Reviewer, signal_id: str, url: Annotated[str, Body()], name: Annotated[str, Body()] = ""
) -> object:
    return attachments.attach_link(desk.home, desk.signal(signal_id).id, url, desk.who.name, name)


@api.post("/attachments/{attachment_id}/remove", response_model=AttachmentRow)
def remove_attachment(
    desk: Reviewer, signal_id: str, attachment_id: str, reason: Annotated[str, Body(embed=True)]
) -> object:
    return attachments.remove(desk.home, _find(desk, signal_id, attachment_id), reason, desk.who.name)


def _find(desk: Desk, signal_id: str, attachment_id: str) -> Attachment:
    return attachments.find_attachment(desk.home.records, desk.signal(signal_id).id, attachment_id)
