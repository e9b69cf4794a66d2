"""One request to an OpenAI-compatible endpoint, which ends by its deadline whatever the server does."""

import re
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, TypeVar

from pharos.common.errors import PharosError
from pharos.settings.base import secret
from pharos.settings.llm import is_local

if TYPE_CHECKING:
    from openai import APIStatusError, OpenAI

T = TypeVar("T")
_PARAMETERS = re.compile(r"\b(?:temperature|max_completion_tokens|max_tokens|response_format|tools)\b")


class ModelError(PharosError):
    """The model gave nothing usable. The message holds none of what was sent or received."""


class RequestRefused(ModelError):
    """The server works, but will not take this request."""

    def __init__(self, why: str, parameter: str | None = None) -> None:
        super().__init__(why)
        # The part of the request that it objects to, if it says.
        self.parameter = parameter


def request(url: str, key_name: str, seconds: float, send: Callable[["OpenAI"], T]) -> T:
    """Call `send` with a client, and wait at most `seconds`. Any failure is raised as a `ModelError`."""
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
            raise _failure(url, key_name, error) from None
        except openai.APIConnectionError:
            raise ModelError(f"{url} cannot be reached") from None
        except Exception as error:
            raise ModelError(f"{url} gave an answer that cannot be read ({type(error).__name__})") from None


def _failure(url: str, key_name: str, error: "APIStatusError") -> ModelError:
    """An error with only the server's code and the parameter that it names. Its text may quote a case or a key."""
    code = next((word for word in (error.code, error.type) if re.fullmatch(r"[a-z_]{1,60}", str(word or ""))), None)
    why = f"{url} answered HTTP {error.status_code}" + f" ({code})" * bool(code)
    if error.status_code not in (400, 413, 422):
        return ModelError(why + f"; check PHAROS_{key_name}" * (error.status_code in (401, 403)))
    named = _PARAMETERS.search(str(error.param or error.response.text))
    return RequestRefused(f"{why}: it does not take this `{named[0]}`", named[0]) if named else RequestRefused(why)
