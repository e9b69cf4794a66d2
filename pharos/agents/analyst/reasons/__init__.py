"""The sentences for and against a signal, each with its figures."""

from pharos.agents.analyst.explained_rows import EXPLANATIONS

FROM_CASES = frozenset(
    {*EXPLANATIONS, "seriousness", "dechallenge", "rechallenge", "onset"}
    | {"country", "sender", "crowded", "alike", "subgroup", "co_drug"}
)
"""The codes of the reasons that hold until the cases change."""
ANNOTATIONS = frozenset({"adjusted_odds", "similar", "commentary", "assessment"})
"""Those that are added once a page is out, and kept until the next."""
