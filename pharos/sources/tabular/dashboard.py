"""The export of one search in FDA's public dashboard."""

from pharos.sources.tabular.table import OwnTable


class DashboardExport(OwnTable):
    format = "FAERS dashboard export"
