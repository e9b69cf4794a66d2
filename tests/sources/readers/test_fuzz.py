import random

import pytest

from tests.support.formats import FORMATS, invented
from tests.support.fuzz import damaged, is_read


@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_file_is_read_or_clearly_refused(tmp_path, name):
    path, rng = FORMATS[name](invented(3), tmp_path / name), random.Random(1)
    sound, outcomes = path.read_bytes(), []
    assert is_read(path)
    for _ in range(25):
        path.write_bytes(damaged(sound, rng))
        outcomes.append(is_read(path))
    assert not all(outcomes)
