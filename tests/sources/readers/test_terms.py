import pytest

from pharos.common.errors import InputError
from pharos.common.tables.read.terms import read_terms

TERMS = ["Aplastic anaemia", "Ear, nose and throat infection"]


@pytest.mark.parametrize(
    "text",
    [
        "{}\n{}",
        "```\n{}\n{}\n```\n",
        "# Ours\n\n- {}\n- {}\n",
        "1. {}\n2. {},\n",
        'Code,PT\n10002967,{}\n10002968,"{}"\n',
        "| PT |\n|----|\n| {} |\n| {} |\n",
    ],
)
def test_a_list_as_people_write_it(write, text):
    assert read_terms(write("a.txt", text.format(*TERMS)), ["pt"]) == TERMS


@pytest.mark.parametrize("text", ["Code,Event\n10002967,Rash\n", "10002967 Rash\n", "Rash\tSkin\n", "Rash;Pain\n"])
def test_a_line_with_more_than_a_term_is_refused(write, text):
    with pytest.raises(InputError, match=r"line 1: this line has more than a term.*`pt`"):
        read_terms(write("a.txt", text), ["pt"])
