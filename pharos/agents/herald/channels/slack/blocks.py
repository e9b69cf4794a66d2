"""A message as Slack's Block Kit, within its limits."""

import html
import json
import re
from collections.abc import Iterator
from typing import Any

from pharos.common.wording import shortened
from pharos.records.message import Line, Message, Part

SlackBlock = dict[str, Any]
ACKNOWLEDGE = "pharos-acknowledge"
_SECTION = 3000
# Slack refuses blocks of about 13,000 characters in all.
_POST = 11_000


def posts(message: Message, button: bool) -> list[dict[str, Any]]:
    """The message as Slack posts. It is one post, unless a summary names very many signals."""
    blocks: list[SlackBlock] = [{"type": "header", "text": _plain(shortened(message.subject, 150))}]
    if message.lead:
        blocks.append({"type": "section", "text": _mrkdwn(escaped(message.lead, _SECTION))})
    blocks += ({"type": "section", "text": _mrkdwn(text)} for part in message.parts for text in _sections(part))
    if button and message.page:
        pages = " ".join(f"{signal} {page}" for signal, page in message.pages.items())
        press = {"text": _plain("Acknowledge"), "style": "primary", "value": pages}
        blocks.append({"type": "actions", "elements": [{"type": "button", "action_id": ACKNOWLEDGE, **press}]})
    closing = [f"<{message.link}|Open in the console>"] if message.link else []
    if closing := closing + [escaped(line, 1000) for line in message.footer]:
        blocks.append({"type": "context", "elements": [_mrkdwn(line) for line in closing[:10]]})

    groups: list[list[SlackBlock]] = [[]]
    for block in blocks:
        if groups[-1] and len(json.dumps([*groups[-1], block], ensure_ascii=False)) > _POST:
            groups.append([])
        groups[-1].append(block)
    text = escaped(message.subject, 300)
    return [
        {"text": f"{text} (continued)" if n else text, "blocks": group, "unfurl_links": False}
        for n, group in enumerate(groups)
    ]


def escaped(text: str, limit: int) -> str:
    """Escape text for Slack. Its emphasis marks have no escape, so zero-width spaces keep them from pairing."""
    return shortened(re.sub(r"[*_~`]", "\u200b\\g<0>\u200b", html.escape(text, quote=False)), limit)


def _sections(part: Part) -> Iterator[str]:
    text = f"*{escaped(part.heading, 200)}*" if part.heading else ""
    for line in map(_line, part.lines):
        line = f"• {line}" if part.heading else line
        if len(text) + len(line) >= _SECTION:
            yield text
            text = ""
        text = f"{text}\n{line}".lstrip()
    if text:
        yield text


def _line(line: Line) -> str:
    label, text = escaped(line.label, 500), escaped(line.text, 2000)
    if line.link:
        return f"<{line.link}|{label}> {text}"
    return f"*{label}:* {text}" if label else text


def _plain(text: str) -> SlackBlock:
    return {"type": "plain_text", "text": text, "emoji": False}


def _mrkdwn(text: str) -> SlackBlock:
    # Unless it is verbatim, Slack turns a bare @channel into a mention.
    return {"type": "mrkdwn", "text": text, "verbatim": True}
