"""A server that `generate` asks: its address, the API that it speaks, and the key that it gets."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

from cqbench.core.errors import InputError

_VENDORS = {"openai": "api.openai.com", "anthropic": "api.anthropic.com"}
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")
_SHORTEST_SECRET = 12  # a shorter key, such as `test` or `EMPTY`, may be a word of an answer
_REDACTED = "REDACTED"


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    api: str | None = None
    api_key_env: str | None = None
    concurrency: int = 16
    retries: int = 8
    request_timeout: float = 600

    def __post_init__(self) -> None:
        try:
            url = urlsplit(self.base_url)
            is_usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            is_usable = False
        # The message leaves the URL out, since it may hold a key.
        if not is_usable or re.search(r"[^!-~]|[?#]", self.base_url) or "@" in url.netloc:
            raise InputError(
                "Give --base-url a URL such as http://localhost:8000/v1, with no user and no "
                "query. A key goes in the variable that --api-key-env names."
            )
        if self.api_key_env is not None and not self.key:
            raise InputError("--api-key-env takes the name of a variable that is set, not a key.")
        if not re.fullmatch(r"[ -~]*", self.key):
            raise InputError(f"${self.key_variable} holds a character that no key can have.")

    @cached_property
    def _host(self) -> str:
        return urlsplit(self.base_url).hostname or ""

    def _is_at(self, domain: str) -> bool:
        return f".{self._host}".endswith(f".{domain}")

    @cached_property
    def vendor(self) -> str:
        """Whose API it speaks: `openai` or `anthropic`."""
        return self.api or ("anthropic" if self._is_at(_VENDORS["anthropic"]) else "openai")

    @property
    def is_vendors_own(self) -> bool:
        return self.base_url.startswith("https://") and self._is_at(_VENDORS[self.vendor])

    @property
    def is_local(self) -> bool:
        return self._host in _THIS_MACHINE

    @cached_property
    def dialect(self) -> str:
        """As `Sampling.body` takes it."""
        is_openai = self.is_vendors_own or self._is_at("openai.azure.com")
        return self.vendor if is_openai or self.vendor == "anthropic" else "vllm"

    @cached_property
    def url(self) -> str:
        """Where requests go. Anthropic's base URL comes with or without its `/v1`."""
        base = self.base_url.rstrip("/")
        if self.vendor == "anthropic":
            return f"{base.removesuffix('/v1')}/v1/messages"
        return f"{base.removesuffix('/chat/completions')}/chat/completions"

    @property
    def key_variable(self) -> str | None:
        """Unless the user names it, a vendor's key goes only to that vendor or to this machine."""
        if self.api_key_env is None and (self.is_vendors_own or self.is_local):
            return f"{self.vendor.upper()}_API_KEY"
        return self.api_key_env

    @cached_property
    def key(self) -> str:
        return os.environ.get(self.key_variable, "").strip() if self.key_variable else ""

    def without_key(self, text: str, *, is_answer: bool = False) -> str:
        """For text from the server, which may echo the key, perhaps escaped for JSON or a URL."""
        if len(self.key) < (_SHORTEST_SECRET if is_answer else 1):
            return text
        return self._key_pattern.sub(_REDACTED, text)

    @cached_property
    def _key_pattern(self) -> re.Pattern[str]:
        def spellings(sign: str) -> str:
            return rf"(?:\\*{re.escape(sign)}|(?i:(?:\\+u00|%){ord(sign):02x}))"

        return re.compile("".join(each if each.isalnum() else spellings(each) for each in self.key))
