"""Sends `generate`'s requests through the vendor's own client, and again after a passing failure.

The clients' own retries are off: they cannot tell a wrong address from a server that restarts, nor
a reply from an error with the status 200, and OpenAI's ignores a `Retry-After` of over two minutes.
"""

import asyncio
import os
import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

from cqbench.core.errors import optional_extra
from cqbench.core.terminal import tell
from cqbench.generation.endpoint import Endpoint
from cqbench.generation.replies import Cause, Failure, Reply, read_refusal, read_reply
from cqbench.inputs.records import Record

FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 0.5, 30
_CONNECT_SECONDS = 10
_RETRIES_OF_A_NEW_ADDRESS = 2  # one that has never been reached is likely to be mistyped


class Client:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._was_reached = self._told_of_a_wait = False
        self.stopping = asyncio.Event()  # once it is set, no request is sent again
        with _vendor_variables(endpoint), optional_extra("generate", "Asking a model"):
            import aiohttp
            import httpx2

            self._sdk: Any = import_module(endpoint.vendor)
            is_openai = endpoint.vendor == "openai"
            connections = endpoint.concurrency
            self._client = (self._sdk.AsyncOpenAI if is_openai else self._sdk.AsyncAnthropic)(
                base_url=endpoint.base_url,
                api_key=endpoint.key or "none",  # given no key, a client would look for one
                max_retries=0,
                timeout=httpx2.Timeout(endpoint.request_timeout, connect=_CONNECT_SECONDS),
                # aiohttp takes little more than half the CPU time of the default transport.
                http_client=self._sdk.DefaultAioHttpClient(
                    limits=httpx2.Limits(max_connections=connections),
                    follow_redirects=False,  # the key would follow too
                    trust_env=not endpoint.is_local,  # and it would go to a proxy
                ),
            )
        self._raw_response = httpx2.Response
        self._connect_errors = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)
        self._network_errors = (self._sdk.APIConnectionError, aiohttp.ClientError, httpx2.HTTPError)
        self._options = {} if endpoint.key else {"headers": {"Authorization": self._sdk.omit}}

    async def close(self) -> None:
        await self._client.close()

    async def ask(self, body: Record) -> Reply | Failure:
        retries = 0
        while isinstance(outcome := await self._send(body), Failure):
            if not (self._may_retry(outcome, retries) and await self._wait(outcome, retries)):
                return outcome._replace(message=self._endpoint.without_key(outcome.message))
            retries += 1
        return outcome

    def _may_retry(self, failure: Failure, retries: int) -> bool:
        is_new = failure.cause is Cause.UNREACHABLE and not self._was_reached
        if is_new and retries >= _RETRIES_OF_A_NEW_ADDRESS:
            return False
        is_passing = failure.cause in (Cause.PASSING, Cause.UNREACHABLE)
        return is_passing and retries < self._endpoint.retries

    async def _wait(self, failure: Failure, retries: int) -> bool:
        """Whether the wait ran to its end, with no stop in the meantime."""
        if failure.retry_after > LONGEST_WAIT_SECONDS and not self._told_of_a_wait:
            self._told_of_a_wait = True
            tell(f"Waiting {failure.retry_after:,.0f} s, as the server asks.")
        backoff = min(FIRST_WAIT_SECONDS * 2 ** min(retries, 20), LONGEST_WAIT_SECONDS)
        seconds = max(failure.retry_after, backoff * random.uniform(0.5, 1))
        with suppress(TimeoutError):
            await asyncio.wait_for(self.stopping.wait(), seconds)
        return not self.stopping.is_set()

    async def _send(self, body: Record) -> Reply | Failure:
        """The raw response is read, since the clients' response models cost much CPU time."""
        try:
            response = await self._client.post(
                self._endpoint.url, body=body, cast_to=self._raw_response, options=self._options
            )
        except self._sdk.APIStatusError as error:
            response = error.response
        except self._network_errors as error:
            return self._network_failure(error)
        self._was_reached = True
        text = self._endpoint.without_key(response.text, is_answer=True)
        if response.is_success:
            return read_reply(text)
        return read_refusal(response.status_code, response.headers, text)

    def _network_failure(self, error: BaseException) -> Failure:
        """Only the errors below the client's own tell a refused connection from a timeout."""
        while error.__cause__ and not type(error).__module__.startswith("aiohttp"):
            error = error.__cause__
        cause = Cause.UNREACHABLE if isinstance(error, self._connect_errors) else Cause.PASSING
        return Failure(str(error) or type(error).__name__, cause)


@contextmanager
def _vendor_variables(endpoint: Endpoint) -> Iterator[None]:
    """Hide from a new client the account's ids and custom headers, which are for the vendor only.

    Its debug log is hidden in any case, since it could repeat a key that the server echoes.
    """
    prefix = endpoint.vendor.upper() + ("_LOG" if endpoint.is_vendors_own else "_")
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith(prefix)}
    try:
        yield
    finally:
        os.environ.update(hidden)
