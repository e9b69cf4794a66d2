"""`pharos kibana export`, `install` and `roles`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from pharos.cli.common import Json, print_json
from pharos.common.errors import UsageError
from pharos.home import home_path
from pharos.operations.kibana import install
from pharos.operations.kibana.install import Kibana, install_roles
from pharos.operations.kibana.workflows import WorkflowOptions
from pharos.settings import Settings
from pharos.settings.base import secret
from pharos.settings.load import load_settings
from pharos.settings.workflows import load_workflows

kibana = typer.Typer(no_args_is_help=True)

ConsoleUrl = Annotated[
    str | None, typer.Option(help="The console's address, as Kibana reaches it.", show_default="[alerts] console_url")
]
Connector = Annotated[
    str | None,
    typer.Option(
        help="The id of the Kibana connector that sends the watchdog's alerts.", show_default="pharos-watchdog"
    ),
]
MailTo = Annotated[
    list[str] | None,
    typer.Option(help="Whom the watchdog mails; may be repeated. Without it, the connector is Slack's."),
]


@kibana.command()
def export(
    out: Annotated[Path, typer.Option(help="The folder to write.")] = Path("kibana"),
    console_url: ConsoleUrl = None,
    connector: Connector = None,
    mail_to: MailTo = None,
    as_json: Json = False,
) -> None:
    """Write the dashboards, tools, agents, workflows and roles as files. Needs no Kibana or cluster."""
    settings = _settings()
    files = install.export(settings.elasticsearch.index_prefix, _plan(settings, console_url, connector, mail_to), out)
    if as_json:
        print_json(files)
    else:
        print(f"Wrote {len(files)} files to {out}. Import {files[0]} under Stack Management, Saved Objects.")
        print(f"No file holds a secret: paste the scheduler's token into those in {out / 'workflows'} before use.")


@kibana.command("install")
def install_objects(
    url: Annotated[str, typer.Option(envvar="PHAROS_KIBANA_URL", help="Kibana's address.")],
    space: Annotated[str | None, typer.Option(help="The Kibana space, if not the default one.")] = None,
    console_url: ConsoleUrl = None,
    connector: Connector = None,
    mail_to: MailTo = None,
) -> None:
    """Send the dashboards, tools and agents to Kibana and, if PHAROS_SCHEDULER_TOKEN is set, the workflows."""
    settings = _settings()
    plan, kibana = _plan(settings, console_url, connector, mail_to), Kibana(url, space, settings.elasticsearch)
    print(kibana.install_dashboards())
    print(kibana.install_agents())
    if token := secret("SCHEDULER_TOKEN"):
        print(kibana.install_workflows(replace(plan, token=token.get_secret_value().strip())))
    else:
        print("Left out the workflows. To schedule PHAROS from Kibana, set PHAROS_SCHEDULER_TOKEN and install again.")


@kibana.command()
def roles() -> None:
    """Create the pipeline, installer, analyst and viewer roles. Needs an account that may manage security."""
    print(f"Created the roles {', '.join(install_roles(_settings().elasticsearch))}.")


def _settings() -> Settings:
    return load_settings(home_path())


def _plan(
    settings: Settings, console_url: str | None, connector: str | None, mail_to: list[str] | None
) -> WorkflowOptions:
    console_url = console_url or settings.alerts.console_url
    if not console_url.lower().startswith(("http://", "https://")):
        raise UsageError("Begin the console's address with https:// or http://.")
    connector = connector or f"{settings.elasticsearch.index_prefix}-watchdog"
    return WorkflowOptions(console_url, load_workflows(home_path()).nightly, connector, mail_to or ())
