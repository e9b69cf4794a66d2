"""Against an openFDA in which most of a brand's labels are repackagers' newer copies."""

import json
import re
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from pharos.evidence.labels.openfda import fetch_labels
from pharos.operations.nightly import refresh
from pharos.records.evidence import Label
from tests.support.answering import serving


def label(set_id, day, **more):
    names = {"brand_name": ["Cardivex"], "generic_name": ["CARDIVEXOL"], "application_number": ["NDA1"]} | more
    return {"set_id": set_id, "version": "1", "effective_time": day, "openfda": names, "adverse_reactions": ["Rash."]}


@pytest.fixture
def openfda(make_home):
    maker = label("maker", "20200101", is_original_packager=[True])
    fake = SimpleNamespace(maker=maker, labels=[*(label(f"copy{n}", "20260101") for n in range(60)), maker], asked=0)

    def answer(request):
        fake.asked += 1
        query = dict(parse_qsl(urlsplit(request.path).query))
        if of_set := re.fullmatch(r'set_id:"(.*)"', query["search"]):
            found = [each for each in fake.labels if each["set_id"] == of_set[1]]
        else:
            needed = "is_original_packager" if "packager:true" in query["search"] else "brand_name"
            found = [each for each in fake.labels if needed in each["openfda"]]
        if not found:
            return 404, {}, b'{"error": {"code": "NOT_FOUND"}}'
        return 200, {}, json.dumps({"results": found[: int(query["limit"])]}).encode()

    with serving(answer) as url:
        fake.home = make_home(fetch={"openfda_url": url}, products=[{"name": "cardivex"}])
        yield fake


def fetched(home):
    (result,) = fetch_labels(home, home.settings.products, "test")
    return result.outcome, result.detail


def test_the_maker_s_label_is_chosen_and_followed_while_its_names_are_gone(openfda):
    assert fetched(openfda.home) == ("new", "Cardivex (set maker), version 1")
    openfda.maker |= {"openfda": {}, "version": "2"}
    openfda.labels.append(label("rival", "20260601", is_original_packager=[True]))
    assert fetched(openfda.home) == ("updated", "Cardivex (set maker), version 2")


def test_a_copy_gives_way_to_the_maker_s_label(openfda):
    openfda.home.records.save(Label(id="CARDIVEX", title="Cardivex (set copy3), version 1"))
    assert fetched(openfda.home) == ("updated", "Cardivex (set maker), version 1")


def test_a_fetched_label_is_refreshed_weekly_and_a_failure_only_warns(openfda, clock):
    home = openfda.home
    assert (refresh(home), openfda.asked) == ([], 0)
    fetched(home)
    openfda.maker["version"], openfda.asked = "2", 0
    assert (refresh(home), openfda.asked) == ([], 0)
    clock.advance(days=7)
    assert (refresh(home), openfda.asked) == ([], 1)
    clock.advance(days=7)
    openfda.labels.clear()
    (warning,) = refresh(home)
    assert "version 2 stays in use" in warning
