"""Data views and dashboards as saved objects, in Kibana 8.19's shape, which later versions migrate."""

import json
from collections.abc import Iterator
from typing import Literal

import yaml

from pharos.common.resources import resource
from pharos.settings.base import ConfigSection
from pharos.store.engines.elastic.cluster import Json
from pharos.store.engines.elastic.indices import AUDIT, CASES, REPORTS, SIGNALS

# A signal stays in view however old it is, so the time picker does not apply to signals or reports.
_TIME_FIELDS = {CASES: "report_date", SIGNALS: None, REPORTS: None, AUDIT: "at"}
_GRID = 48
_LAYER = "layer"
_VISUALIZATIONS = {"metric": "lnsMetric", "table": "lnsDatatable", "map": "lnsChoropleth"}
_SERIES = {"columns": "bar_stacked", "side by side": "bar", "bars": "bar_horizontal_stacked"}


class Panel(ConfigSection):
    title: str
    chart: Literal["metric", "table", "columns", "side by side", "bars", "map"]
    query: str
    columns: dict[str, Literal["string", "number", "date"]]
    width: int = _GRID // 2
    index: str | None = None
    # Ignores the time picker.
    timeless: bool = False


class Dashboard(ConfigSection):
    id: str
    title: str
    description: str
    index: str
    controls: dict[str, str] = {}
    panels: list[Panel]


def saved_objects(prefix: str) -> str:
    """The NDJSON that Kibana imports."""
    dashboards = yaml.safe_load(resource("templates", "kibana", "dashboards.yaml").read_bytes())
    objects = [_saved("index-pattern", f"{prefix}-{index}", "8.0.0", _view(prefix, index)) for index in _TIME_FIELDS]
    objects += [_dashboard(prefix, Dashboard.model_validate(each)) for each in dashboards]
    return "".join(json.dumps(each) + "\n" for each in objects)


def _saved(type: str, id: str, version: str, attributes: Json, references: list[Json] | None = None) -> Json:
    versions = {"coreMigrationVersion": "8.8.0", "typeMigrationVersion": version}
    return {"type": type, "id": id, "attributes": attributes, "references": references or [], **versions}


def _view(prefix: str, index: str, timeless: bool = False) -> Json:
    view: Json = {"title": f"{prefix}-{index}", "name": f"{prefix}-{index}", "allowNoIndex": True}
    return view | ({"timeFieldName": _TIME_FIELDS[index]} if _TIME_FIELDS[index] and not timeless else {})


def _dashboard(prefix: str, dashboard: Dashboard) -> Json:
    panels = [
        {
            "type": "lens",
            "title": panel.title,
            "panelIndex": place["i"],
            "gridData": place,
            "embeddableConfig": {"attributes": _lens(prefix, panel.index or dashboard.index, panel)},
        }
        for panel, place in zip(dashboard.panels, _places(dashboard.panels), strict=True)
    ]
    attributes: Json = {
        "title": f"{prefix.upper()}: {dashboard.title}",
        "description": dashboard.description,
        "panelsJSON": json.dumps(panels),
        "optionsJSON": json.dumps({"useMargins": True, "hidePanelTitles": False}),
        "timeRestore": True,
        "timeFrom": "now-25y" if dashboard.index == CASES else "now-90d",
        "timeTo": "now",
        "kibanaSavedObjectMeta": {"searchSourceJSON": '{"query": {"query": "", "language": "kuery"}, "filter": []}'},
        "version": 1,
    }
    if dashboard.controls:
        attributes["controlGroupInput"] = _controls(dashboard)
    view = {"type": "index-pattern", "id": f"{prefix}-{dashboard.index}"}
    references = [view | {"name": f"controlGroup_{field}:optionsListDataView"} for field in dashboard.controls]
    return _saved("dashboard", f"{prefix}-{dashboard.id}", "10.2.0", attributes, references)


def _controls(dashboard: Dashboard) -> Json:
    controls = {}
    for order, (field, title) in enumerate(dashboard.controls.items()):
        choice: Json = {"id": field, "fieldName": field, "title": title, "searchTechnique": "wildcard"}
        layout = {"order": order, "width": "medium", "grow": True}
        controls[field] = {"type": "optionsListControl", "explicitInput": choice, **layout}
    return {"controlStyle": "oneLine", "chainingSystem": "HIERARCHICAL", "panelsJSON": json.dumps(controls)}


def _places(panels: list[Panel]) -> Iterator[Json]:
    """Each panel's place on the grid, filling rows from left to right."""
    x = y = row_height = 0
    for n, panel in enumerate(panels):
        if x + panel.width > _GRID:
            x, y, row_height = 0, y + row_height, 0
        height = 6 if panel.chart == "metric" else 16
        yield {"x": x, "y": y, "w": panel.width, "h": height, "i": f"panel-{n}"}
        x, row_height = x + panel.width, max(row_height, height)


def _lens(prefix: str, index: str, panel: Panel) -> Json:
    view = _view(prefix, index, panel.timeless) | {"type": "esql"}
    view["id"] = f"{view['title']}-esql-{view.get('timeFieldName', 'timeless')}"
    # Filter by time in the query itself, since newer Kibanas can lose a panel's `timeField` and then show all time.
    field = view.get("timeFieldName")
    period = f" | WHERE {field} >= ?_tstart AND {field} <= ?_tend" if field else ""
    query = {"esql": f"FROM {view['title']}{period} | {panel.query}"}
    columns = [{"columnId": name, "fieldName": name, "meta": {"type": type}} for name, type in panel.columns.items()]
    layer = {"index": view["id"], "query": query, "columns": columns}
    if field:
        layer["timeField"] = field
    reference = {"type": "index-pattern", "id": view["id"], "name": f"textBasedLanguages-datasource-layer-{_LAYER}"}
    return {
        "title": panel.title,
        "visualizationType": _VISUALIZATIONS.get(panel.chart, "lnsXY"),
        "references": [],
        "state": {
            "datasourceStates": {"textBased": {"layers": {_LAYER: layer}}},
            "adHocDataViews": {view["id"]: view},
            "internalReferences": [reference],
            "query": query,
            "filters": [],
            "visualization": _visualization(panel),
        },
    }


def _visualization(panel: Panel) -> Json:
    names = list(panel.columns)
    layer: Json = {"layerId": _LAYER, "layerType": "data"}
    if panel.chart == "metric":
        return layer | {"metricAccessor": names[-1]} | ({"breakdownByAccessor": names[0]} if names[1:] else {})
    if panel.chart == "table":
        return layer | {"columns": [{"columnId": name} for name in names]}
    if panel.chart == "map":
        boundaries = {"emsLayerId": "world_countries", "emsField": "iso2"}
        return layer | boundaries | {"regionAccessor": names[0], "valueAccessor": names[-1]}
    series = _SERIES[panel.chart]
    layer |= {"seriesType": series, "xAccessor": names[0], "accessors": names[-1:]}
    if split := names[1:-1]:
        layer["splitAccessor"] = split[0]
    return {"legend": {"isVisible": bool(split), "position": "right"}, "preferredSeriesType": series, "layers": [layer]}
