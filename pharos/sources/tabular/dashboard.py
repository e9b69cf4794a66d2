"""The export of one search in FDA's public dashboard. It sorts each list separately, so lists cannot be paired up."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pharos.common.tables.read.header import Columns as WantedColumns
from pharos.common.tables.read.header import Header, header_key
from pharos.sources.lists import Columns, drug_lists, nested
from pharos.sources.tabular.cells import Cells
from pharos.sources.tabular.columns import CaseColumns
from pharos.sources.tabular.groups import Groups, distinct
from pharos.sources.tabular.items import ListSplitter
from pharos.sources.tabular.table import OwnTable

BRANDS, INGREDIENTS = "Suspect Product Names", "Suspect Product Active Ingredients"


def is_dashboard(header: Header) -> bool:
    """Also when some of its columns have been deleted."""
    keys = set(map(header_key, header.cells))
    from_fda = any("fdareceived" in key for key in keys) or header_key("Reason for Use") in keys
    return header_key(INGREDIENTS) in keys or (header_key(BRANDS) in keys and from_fda and "role" not in header.places)


class DashboardExport(OwnTable):
    format = "FAERS dashboard export"
    # Not `fda`: one search would distort the background there, and its rows say less than a quarter's.
    public_source = "fda-dashboard"
    has_plain_lists = True

    def wanted(self) -> WantedColumns:
        return CaseColumns(self.name, self.settings, drug=[BRANDS, INGREDIENTS], ingredients=[INGREDIENTS])

    def own_numbers(self, columns: Columns) -> Columns:
        """None, since its case ids are FDA's and not the sender's."""
        return {}

    def drugs(self, cells: Cells, cases: Groups) -> Columns:
        def listed(column: str) -> pa.Table:
            rows, items = ListSplitter(";", self.conventions.nothing).items(cells, column)
            return pa.table(distinct(pa.table({"case": cases.of_row[rows], "name": items.text(column)}))[1])

        def count(items: pa.Table) -> np.ndarray:
            return np.bincount(items["case"].to_numpy(), minlength=cases.size)

        brands, ingredients, others, reasons = map(listed, ("drug", "ingredients", "concomitant", "indication"))
        # A brand is known to go with an ingredient only in a case that has one of each.
        alone = (count(brands) == 1) & (count(ingredients) == 1)
        paired = brands.filter(alone[brands["case"].to_numpy()])
        brand = paired["name"].take(pc.index_in(ingredients["case"], paired["case"].combine_chunks()))
        name = pc.coalesce(brand, ingredients["name"])
        suspects = pa.concat_tables(
            [
                pa.table({"case": ingredients["case"], "name": name, "ingredients": ingredients["name"]}),
                brands.filter(count(ingredients)[brands["case"].to_numpy()] == 0),
            ],
            promote_options="default",
        )
        roles = [
            each.append_column("role", pa.repeat(role, len(each))) for each, role in ((suspects, "S"), (others, "C"))
        ]
        columns = drug_lists(*distinct(pa.concat_tables(roles, promote_options="default")), cases.size)
        rows = reasons["case"].to_numpy()
        only_drug = pa.array(np.ones(len(rows), np.int32), mask=count(suspects)[rows] != 1)
        fields = {"drug_seq": only_drug, "term": reasons["name"].combine_chunks()}
        return columns | {"indications": nested("indications", rows, fields, cases.size)}
