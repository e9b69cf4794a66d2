"""A small home with something on every page, and people to use it."""

import re
import secrets
from dataclasses import dataclass

from fastapi.testclient import TestClient

from pharos.accounts import tokens
from pharos.accounts.rights import Role
from pharos.accounts.users import create_account
from pharos.agents import scribe
from pharos.console.identity import COOKIE, csrf_token
from pharos.evidence import narratives
from pharos.operations.current import current_signal
from pharos.records.figures import Reason
from pharos.records.review import State
from pharos.review import decisions
from tests.support.cases import case, load
from tests.support.findings import page

PASSWORD = "correct horse battery"
SCRIPT = "<IMG SRC=X ONERROR=ALERT(1)>"
DRUG, OTHER_DRUG = f'CARDIVEX "{SCRIPT}', "NEUROZAN"
PRODUCTS = [{"name": DRUG}, {"name": OTHER_DRUG}]
CASE_ID, OTHER_CASE_ID = "JP/77001-A", "88001"
NARRATIVE = f"The lighthouse keeper developed nausea. <script>alert(1)</script> {SCRIPT}"
# Whatever holds one of these holds patient-level data.
PRIVATE = re.compile("77001|88001|lighthouse keeper", re.IGNORECASE)


@dataclass
class Scene:
    signal: str
    other_signal: str
    summary: str
    assessment: str
    finding: str
    summary_hash: str
    # What stands for each `{name}` in a route.
    places: dict


def furnish(home):
    cases = [case(n, f"FILLER {n % 5}", "Nausea" if n % 30 else "Blindness") for n in range(600)]
    for drug, first, more in ((DRUG, CASE_ID, 77_100), (OTHER_DRUG, OTHER_CASE_ID, 88_100)):
        cases.append(case(first, drug, f"Blindness, {SCRIPT}", narrative=NARRATIVE, sender=SCRIPT, sex="F"))
        cases += [case(more + n, drug, "Blindness", sex="M", country="JP") for n in range(5)]
    dataset = load(home, cases)
    reasons = [Reason(code="similar", bearing="against", text=f"All came from {SCRIPT}.")]
    signal = page(home, DRUG, "BLINDNESS", reasons=reasons, annotations=reasons)
    other = page(home, OTHER_DRUG, "BLINDNESS", priority=5)
    decisions.Comment(f"Case {CASE_ID} is odd. {SCRIPT}").record(home, signal, "reviewer")
    decisions.decide(home, other, State.VALIDATED, "reviewer", f"See case {OTHER_CASE_ID}. {SCRIPT}")
    stored = current_signal(home, signal)
    finding = narratives.read(home, dataset, dataset.case(CASE_ID)).findings[0]
    summary, assessment = (draft(home, stored, "reviewer") for draft in (scribe.summary, scribe.assessment))
    places = {"signal_id": signal, "report_id": summary.id, "format": "csv", "number": 0, "name": "colleague"}
    return Scene(signal, other, summary.id, assessment.id, finding.id, summary.content_hash, places)


class Person(TestClient):
    """Logged in, and with a token for the API. `submit` posts a form as a browser would."""

    def __init__(self, app, name, role=None, products=(), password=None, **options):
        super().__init__(app, follow_redirects=False, **options)
        self.bearer = {}
        self.cookies.set(COOKIE, "nobody", domain="testserver.local")
        if role:
            home = app.state.home
            create_account(home, name, Role(role), password, actor="test", products=products)
            self.cookies.set(COOKIE, tokens.open_session(home, name), domain="testserver.local")
            self.bearer = {"Authorization": f"Bearer {tokens.create_token(home, name, 'test', actor='test')}"}

    def submit(self, path, /, headers=None, files=None, **fields):
        own = {"csrf": csrf_token(self.cookies[COOKIE]), "_once": secrets.token_hex(4)}
        return self.post(path, data=own | fields, headers=headers, files=files)
