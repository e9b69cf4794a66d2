"""A disproportionality study that can be rerun: from a protocol to a folder with the report, tables and figures."""

from pharos.study.folder import Study, run_study

__all__ = ["Study", "run_study"]
