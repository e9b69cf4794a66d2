"""Carrying out a protocol, and writing its folder."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pyarrow as pa

from pharos.common.errors import UsageError
from pharos.common.files import write_file
from pharos.common.tables.write import write_table
from pharos.common.wording import without_names
from pharos.documents.compose import Composer
from pharos.documents.description import Document, PrintStamp, Table
from pharos.documents.render import to_file
from pharos.documents.wording import day
from pharos.home import Home
from pharos.screen.caveats import with_notes
from pharos.screen.methods import methods
from pharos.screen.names import BRAND_ALONE
from pharos.screen.unresolved import name_caveats
from pharos.statistics import weibull
from pharos.study import analyses, cases, figures
from pharos.study.design import Design, DrugAndReaction
from pharos.study.protocol import Protocol, read_protocol

_PROTOCOL = "protocol.toml"


@dataclass(frozen=True)
class Study:
    folder: Path
    # By the name of its CSV file, without the ending.
    tables: dict[str, pa.Table]
    # The report's summary, a paragraph for each drug and reaction.
    summary: list[str]
    # What the author must know: unknown names, gaps in the data, and changes since the protocol was last run.
    notes: list[str]


def run_study(home: Home, protocol: Path, folder: Path) -> Study:
    """Run the protocol and write its files. An earlier study in the folder is replaced once the new one is complete."""
    file = read_protocol(protocol)
    _check_folder(folder)
    design = Design(home, file)
    found, outlines, used = analyses.analyse(design), cases.read_outlines(design), design.as_run()
    tables = {
        "results": analyses.results(design, found),
        "flow": cases.flow(design, found[0].rows, outlines),
        "characteristics": cases.characteristics(design, outlines),
        "years": cases.years(design),
        "onset": cases.onset(design, outlines),
    }
    document = _report(home, design, found, tables, cases.onset_days(design, outlines))
    checklist = [block for part in document.parts[1:] for block in part.blocks if isinstance(block, Table)]
    for table in checklist[-1:]:
        tables["readus"] = pa.table(list(zip(*table.rows, strict=True)), table.header)

    stamp = _stamp(home, document, used)
    files = {f"figure-{n}.svg": each.chart.svg().encode() for n, each in enumerate(document.figures, 1)}
    files |= {f"study.{format}": to_file(home, document, stamp, format) for format in ("docx", "pdf")}
    _write(folder, {_PROTOCOL: used.as_toml().encode()} | files, tables)
    # The template gives each paragraph of its summary to `warn`.
    return Study(folder, tables, document.warnings, [*_changes(file.protocol, used), *found[0].notes])


def _check_folder(folder: Path) -> None:
    """Refuse a folder with a protocol.toml that no study wrote, since that would be overwritten."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. A study is written to a folder.")
    if (path := folder / _PROTOCOL).exists() and b"\n[run]" not in path.read_bytes():
        raise UsageError(f"The study would replace {path}, which no study wrote. Choose another folder.")


def _report(
    home: Home,
    design: Design,
    found: list[analyses.Analysis],
    tables: dict[str, pa.Table],
    days: dict[DrugAndReaction, list[int]],
) -> Document:
    main = found[0]
    assert main.table is not None
    request = design.request.model_copy(
        update={"drugs": tuple(design.named), "reactions": tuple(design.reactions), "groups": bool(design.groups)}
    )
    return Composer(home).document(
        "study",
        design=design,
        protocol=design.protocol,
        source=design.dataset.source,
        analyses=found,
        notes=[without_names(note) for note in main.notes if note != BRAND_ALONE],
        unresolved=name_caveats(
            design.dataset, *(each for name in design.named for each in design.names.products(name))
        ),
        tables={name: table.to_pylist() for name, table in tables.items()},
        unrecorded=cases.unrecorded(design),
        methods=methods(design.dataset, design.settings, request, with_notes(main.table, [])),
        finding=partial(analyses.finding, found),
        is_disproportionate=analyses.is_disproportionate,
        criteria_met=analyses.criteria_met,
        pair_label=partial(figures.pair_label, design),
        forests=partial(figures.forests, design, main),
        main_forests=figures.main_forests(design, main),
        year_charts=figures.year_charts(design, tables["years"]),
        onset_charts=list(figures.onset_charts(design, days)),
        FEWEST_CASES=analyses.FEWEST_CASES,
        weibull=weibull,
    )


def _stamp(home: Home, document: Document, used: Protocol) -> PrintStamp:
    assert used.run
    data = f"Data up to {day(used.run.data_to)}" if used.run.data_to else "Undated data"
    made = f"{data} (data cut {used.run.data_cut}) · PHAROS {used.run.pharos}"
    return PrintStamp(title=document.parts[0].title, at=home.clock(), footer=[made])


def _changes(given: Protocol, used: Protocol) -> list[str]:
    """Notes on how the data or PHAROS have changed since the protocol was last run."""
    before, now = given.run, used.run
    if not (before and now):
        return []
    values = {"data cut": (before.data_cut, now.data_cut), "PHAROS": (before.pharos, now.pharos)}
    return [
        f"The protocol was last run with {name} {old}, and now with {new}, so the figures may differ."
        for name, (old, new) in values.items()
        if old != new
    ]


def _write(folder: Path, files: dict[str, bytes], tables: dict[str, pa.Table]) -> None:
    if (folder / _PROTOCOL).exists():
        for stale in folder.glob("figure-*.svg"):
            if stale.stem.removeprefix("figure-").isdigit():
                stale.unlink()
    for name, content in files.items():
        write_file(folder / name, content, durable=False)
    for name, table in tables.items():
        write_table(table, folder / f"{name}.csv")
