"""Cases that were stored before a column or field existed have it as null."""

import pyarrow as pa
import pyarrow.parquet as pq

from pharos.records.cases.schema import CASE, DRUG, REPORT
from pharos.records.cases.selection import AnyOf, Selection
from pharos.sources.staging import stage
from tests.store.spec.test_cases import ALL, counts, ids
from tests.support.cases import case, load


def test_what_an_older_segment_lacks_is_null(home, tmp_path):
    (file,) = stage([pa.Table.from_pylist([case(1, "A, B", "Rash", sex="F")], REPORT)], "old", tmp_path)
    older = pq.read_table(file).drop_columns(["sender", "narrative", "outcomes", "weight_kg", "therapies"])
    drugs = older["drugs"].cast(pa.list_(pa.struct([field for field in DRUG if field.name != "lot"])))
    pq.write_table(older.drop_columns("drugs").append_column("drugs", drugs), file, store_schema=False)
    home.engine.cases.add(home.engine.cases.plan("fda", {1: [file]}))
    store = load(home, [case(2, "A", "Rash", sender="ACME", outcomes=["DE"], narrative="A rash.")]).store

    whole = store.find(ALL)
    assert whole.schema == CASE
    assert whole.to_pylist()[0].items() >= {"sex": "F", "sender": None, "outcomes": [], "therapies": []}.items()
    assert store.find(ALL, ["drugs.lot", "weight_kg"]).to_pylist()[0] == {
        "drugs": [{"lot": None}] * 2,
        "weight_kg": None,
    }
    assert store.find(ALL, ["sender"])["sender"].to_pylist() == [None, "ACME"]
    assert counts(home, ALL, "seriousness") == {("serious",): 1, ("fatal",): 1}
    assert ids(home, ALL.where(AnyOf("sender", ["ACME"]))) == ids(home, Selection("fda", text="rash")) == ["2"]
    assert sum(map(len, store.batches(ALL))) == 2
