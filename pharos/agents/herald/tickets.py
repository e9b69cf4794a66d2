"""Reading changes to Jira tickets. A moved ticket answers its page, and a deleted one is replaced."""

from contextlib import suppress
from datetime import datetime

from pharos.agents.herald.channels.jira.sender import Jira, Move
from pharos.agents.herald.routes import ACTOR, Router
from pharos.common.errors import Conflict
from pharos.home import Home
from pharos.records.review import State
from pharos.records.signal import Signal, bulk
from pharos.review import decisions

_BY_CATEGORY = {"indeterminate": State.UNDER_REVIEW, "done": State.CLOSED}
_PROGRESS = list(State)
_AGAIN = "This ticket replaces one that was deleted."


def read_moves(router: Router) -> None:
    """Apply each open ticket's last move to its signal. Raises `Undelivered` if Jira cannot be reached."""
    home = router.home
    signals = [(s, s.ticket) for s in home.records.scan(Signal, omit=bulk(), ticket_open=True) if s.ticket]
    moves = Jira(home.settings, home.path, home.clock).moves({signal.id: key for signal, key in signals})
    for signal, key in signals:
        if key not in moves:
            _replace_stored(router, signal.id, key)
        elif (move := moves[key]) and (state := _state_for(home, signal, move)):
            reason = f"Moved {key} to {move.status}."
            # If someone has just decided on the signal, keep that. The next poll reads the move again.
            with suppress(Conflict):
                decisions.decide(home, signal.id, state, f"{move.person} (Jira)", reason, seen=signal.revision)


def replace_ticket(router: Router, signal: Signal) -> None:
    """Forget a ticket that was deleted and, while the signal is open, plan another."""
    event = router.home.audit.event(ACTOR, "ticket deleted", signal.id, old=signal.ticket, cutoff=signal.data_to)
    signal.pending_audit.append(event)
    own, page = [each for each in signal.deliveries if each.channel == "jira"], signal.pages[-1]
    for each in own:
        each.thread = each.doubt_at = None
    if any(each.owed and each.purpose != "update" for each in own):
        return
    # Replace it once for each page. Otherwise a site that hides our tickets would get one at every poll.
    if signal.state.ended or any(each.note.startswith(_AGAIN) and each.planned_at >= page.at for each in own):
        for each in own:
            if each.owed:
                each.cancel("The ticket was deleted.")
        return
    to = router.addresses(["jira"], signal.drug)
    signal.deliveries += router.deliveries(to, "page", router.home.clock(), f"{_AGAIN} {page.why_now}", page.tier)


def _replace_stored(router: Router, signal_id: str, key: str) -> None:
    def change(signal: Signal) -> None:
        if signal.ticket == key:
            replace_ticket(router, signal)

    router.home.records.update(Signal, signal_id, change)


def _state_for(home: Home, signal: Signal, move: Move) -> State | None:
    """The state that a move stands for. A move that goes backwards or predates the last page sets none."""
    if move.at < _asked_at(signal):
        return None
    named = {status.casefold(): state for status, state in home.settings.jira.statuses.items()}
    state = State(named.get(move.status.casefold()) or _BY_CATEGORY.get(move.category, State.ACKNOWLEDGED))
    if state is not State.ACKNOWLEDGED and any(set(page.co_suspects) - {signal.drug} for page in signal.pages):
        # A ticket that co-suspects share can answer their page, but each product must be judged by itself.
        state = State.UNDER_REVIEW
    if state is State.REFUTED and signal.state is not State.VALIDATED:
        state = State.NON_VALIDATED
    elif state is State.NON_VALIDATED and signal.state is State.VALIDATED:
        state = State.REFUTED
    if _PROGRESS.index(state) > _PROGRESS.index(signal.state):
        return state
    return State.ACKNOWLEDGED if signal.unanswered_since else None


def _asked_at(signal: Signal) -> datetime:
    """When the signal last asked for an answer: by opening, paging or going back a state. Earlier moves are stale."""
    steps_back = (step.at for step in signal.history if _PROGRESS.index(step.state) < _PROGRESS.index(step.old))
    return max([signal.opened_at, *(page.at for page in signal.pages), *steps_back])
