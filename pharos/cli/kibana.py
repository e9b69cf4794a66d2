"""`pharos kibana export`, `install` and `roles`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pharos.cli.common import Json, print_json

if TYPE_CHECKING:
    from pharos.settings.elasticsearch import ElasticsearchSettings

app = typer.Typer()
commands = typer.Typer(help="Dashboards, Agent Builder tools and roles for Kibana.", no_args_is_help=True)
app.add_typer(commands, name="kibana")


@commands.command()
def export(
    out: Annotated[Path, typer.Option(help="The folder to write.")] = Path("kibana"), as_json: Json = False
) -> None:
    """Write the dashboards, tools, agents and roles as files. Needs no Kibana or cluster."""
    from pharos.operations.kibana import install

    files = install.export(_settings().index_prefix, out)
    if as_json:
        print_json(files)
    else:
        print(f"Wrote {len(files)} files to {out}. Import {files[0]} under Stack Management, Saved Objects.")


@commands.command("install")
def install_objects(
    url: Annotated[str, typer.Option(envvar="PHAROS_KIBANA_URL", help="Kibana's address.")],
    space: Annotated[str | None, typer.Option(help="The Kibana space, if not the default one.")] = None,
) -> None:
    """Send the data views, dashboards, tools and agents to Kibana, in place of earlier ones."""
    from pharos.operations.kibana.install import Kibana

    for step in Kibana(url, space, _settings()).install():
        print(step)


@commands.command()
def roles() -> None:
    """Create the pipeline, analyst and viewer roles in Elasticsearch. Needs an account that may manage security."""
    from pharos.operations.kibana.install import install_roles

    print(f"Created the roles {', '.join(install_roles(_settings()))}.")


def _settings() -> "ElasticsearchSettings":
    from pharos.home import home_path
    from pharos.settings.load import load_settings

    return load_settings(home_path()).elasticsearch
