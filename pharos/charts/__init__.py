"""The one definition of each chart, for the console, the documents and the mail.

Each function gives a `Chart`, with `.svg()`, `.png()` and a `.description` for those who cannot see it. Nothing is
told by colour alone. matplotlib loads when a chart is first drawn; sparklines never need it.
"""

from pharos.charts.canvas import Chart
from pharos.charts.intervals import CoursePoint, ForestRow, course, forest
from pharos.charts.series import cumulative_onset, onset, weekly, yearly
from pharos.charts.sparklines import sparkline, sparkline_text
from pharos.charts.world import countries

__all__ = [
    "Chart",
    "CoursePoint",
    "ForestRow",
    "countries",
    "course",
    "cumulative_onset",
    "forest",
    "onset",
    "sparkline",
    "sparkline_text",
    "weekly",
    "yearly",
]
