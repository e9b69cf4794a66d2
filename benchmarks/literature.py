"""Ranking on PHEE's case-report sentences (Sun et al., EMNLP 2022).

The sentences of each case report stand for its abstract. Each drug and adverse effect that PHEE marks is a query.
"""

import argparse
import json
from collections import Counter, defaultdict
from pathlib import Path

from pharos.evidence.literature.pubmed import Paper
from pharos.evidence.literature.ranking import Ranker
from pharos.records.literature import Article


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("phee", type=Path, help="a PHEE split, one JSON object a line")
    abstracts, reports = defaultdict(list), defaultdict(set)
    for row in map(json.loads, parser.parse_args().phee.read_text(encoding="utf-8").splitlines()):
        abstracts[pmid := row["id"].split("_")[0]].append(row["context"])
        for event in (event for annotation in row["annotations"] for event in annotation["events"]):
            treatment = event.get("Treatment", {})
            if event["event_type"] == "Adverse_event" and "Effect" in event and "Drug" in treatment:
                drug, term = treatment["Drug"]["text"][0][0].lower(), event["Effect"]["text"][0][0].lower()
                if len(term.split()) <= 3 and "Negated" not in event:
                    reports[drug, term].add(pmid)
    first = Counter[str]()
    for (drug, term), right in reports.items():
        # As from PubMed: the reports that name the drug.
        hits = [Paper(Article(pmid=p, title=""), a) for p, a in abstracts.items() if drug in " ".join(a).lower()]
        if len(hits) > len(right):
            first.update(queries=1, ranked=Ranker([drug], [term]).rank(hits)[0].pmid in right)
            first.update(unranked=hits[0].article.pmid in right)
    print(
        f"a right report comes first in {first['ranked']} of {first['queries']} queries; unranked, {first['unranked']}"
    )


if __name__ == "__main__":
    main()
