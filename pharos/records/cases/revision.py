"""One number that decides between two versions of a case, whatever order they arrive in.

The higher revision is current. Between equal revisions, the one stored later is.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

DELETED = 2**63 - 1
"""FDA's deletion of a case outranks all of its versions, past and future."""


def revision(
    *, version: ArrayLike = 0, preferred: bool = False, day: ArrayLike = 0, tie: ArrayLike = 0
) -> NDArray[np.int64]:
    """Rank by version number, then the preferred format (FAERS ASCII), then a day since 1970, then a last number."""
    packed = np.zeros((), np.int64)
    for part, bits in ((version, 14), (preferred, 1), (day, 16), (tie, 31)):
        packed = (packed << bits) | np.clip(np.asarray(part, np.int64), 0, 2**bits - 1)
    return packed
