"""Each agent's instructions, from `templates/prompts/`."""

from jinja2 import TemplateError

from pharos.common.templating import environment
from pharos.home import Home
from pharos.llm.endpoint import ModelError


def prompt(home: Home, agent: str) -> str:
    name = f"{agent.lower()}.txt"
    try:
        return environment(home.path, "prompts").get_template(name).render()
    except (TemplateError, UnicodeDecodeError) as error:
        raise ModelError(f"templates/prompts/{name} cannot be used: {error}") from None
