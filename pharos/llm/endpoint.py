"""One request to an OpenAI-compatible endpoint, which ends by its deadline whatever the server does."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, TypeVar

from pharos.common.errors import PharosError
from pharos.settings.base import secret
from pharos.settings.llm import is_local

if TYPE_CHECKING:
    from openai import OpenAI

T = TypeVar("T")


class ModelError(PharosError):
    """The model gave nothing usable. The message holds none of what was sent or received."""


class Refused(ModelError):
    """The server works, but will not take this request."""


def request(url: str, key_name: str, seconds: float, send: Callable[["OpenAI"], T]) -> T:
    """`send` makes the call and reads the answer; whatever goes wrong in it is a `ModelError`."""
    import openai

    key = secret(key_name)
    # A redirect or a proxy would take what was meant for this machine to another.
    http = openai.DefaultHttpxClient(follow_redirects=False, trust_env=not is_local(url))
    api_key = key.get_secret_value() if key else "none"
    outcome: Future[T] = Future()

    def call(client: "OpenAI") -> None:
        try:
            outcome.set_result(send(client))
        except Exception as error:
            outcome.set_exception(error)

    with openai.OpenAI(base_url=url, api_key=api_key, timeout=seconds, max_retries=0, http_client=http) as client:
        # The client's timeout is for each read, so a server that trickles would never trip it.
        threading.Thread(target=call, args=(client,), daemon=True).start()
        try:
            return outcome.result(seconds)
        except (TimeoutError, openai.APITimeoutError):
            raise ModelError(f"{url} did not answer within {seconds:g} s") from None
        except openai.APIStatusError as error:
            kind = Refused if error.status_code in (400, 413, 422) else ModelError
            advice = f"; check PHAROS_{key_name}" if error.status_code in (401, 403) else ""
            raise kind(f"{url} answered HTTP {error.status_code}{advice}") from None
        except openai.APIConnectionError:
            raise ModelError(f"{url} cannot be reached") from None
        except Exception as error:
            raise ModelError(f"{url} gave an answer that cannot be read ({type(error).__name__})") from None
