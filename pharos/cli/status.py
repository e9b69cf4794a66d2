"""`pharos status`."""

from pharos.cli.common import Json, open_home, print_json
from pharos.common.wording import counted, moment
from pharos.operations.status import status as status_of


def status(json: Json = False) -> None:
    found = status_of(open_home())
    if json:
        print_json(found)
        return
    print(f"Engine    {found.engine}")
    for source in found.sources:
        age = counted(source.age_days or 0, "day")
        span = f"{source.coverage[0].start} to {source.cutoff}, {age} old" if source.cutoff else "undated"
        print(f"Source    {source.name}: {counted(source.cases, 'case')}, {span}")
    print(f"Products  {found.products}")
    states = ", ".join(f"{number:,} {state}" for state, number in found.signals.items())
    print(f"Signals   {states or 'none'}; {counted(found.unanswered, 'page')} unanswered")
    if last := found.last_run:
        print(f"Last run  {moment(last.started_at)}, {last.outcome}")
    for problem in found.problems:
        print(f"Attention {problem}")
