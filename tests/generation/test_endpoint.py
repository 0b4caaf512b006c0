"""Where a key goes, and where it never does."""

import json
from urllib.parse import quote

import pytest

from cqbench.core.errors import InputError
from cqbench.generation.endpoint import Endpoint
from cqbench.generation.sampling import Sampling
from tests.generation.server import completion, refusal, serving
from tests.support import cqbench

KEY = "sk-made/up+0123456789abcdef"


@pytest.mark.parametrize(
    ("url", "key", "limit"),
    [
        ("https://api.openai.com/v1", "openai", "max_completion_tokens"),
        ("https://eu.api.openai.com/v1", "openai", "max_completion_tokens"),
        ("https://api.anthropic.com", "anthropic", "max_tokens"),
        ("http://localhost:8000/v1", "openai", "max_tokens"),
        ("http://api.openai.com/v1", "", "max_tokens"),
        ("https://api.openai.com.example/v1", "", "max_tokens"),
        ("https://models.example/api.openai.com", "", "max_tokens"),
    ],
)
def test_a_vendors_key_is_for_the_vendor_or_this_machine(url, key, limit, monkeypatch):
    """Nothing is sent: an `Endpoint` only describes a server."""
    for name in ("openai", "anthropic"):
        monkeypatch.setenv(f"{name.upper()}_API_KEY", name)
    assert Endpoint(url).key == key
    assert Endpoint(url, api_key_env="OPENAI_API_KEY").key == "openai"
    assert Sampling("m", 1, 9).body(Endpoint(url).dialect, "", 0).keys() == {
        "model",
        "messages",
        limit,
    }


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_only_the_named_key_is_sent(api, server, generate, monkeypatch):
    for name in ("ADMIN_KEY", "AUTH_TOKEN", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"{api.upper()}_{name}", "private")
    monkeypatch.setenv(f"{api.upper()}_CUSTOM_HEADERS", "X-Gateway: private")
    generate(f"--api={api}")
    assert server.requests[-1].headers.keys().isdisjoint({"authorization", "x-api-key"})
    monkeypatch.setenv(f"{api.upper()}_API_KEY", "private")
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    generate(f"--api={api}", "-n2", "--api-key-env=MY_KEY")
    assert server.requests[-1].headers["authorization"] == f"Bearer {KEY}"
    assert "private" not in str([request.headers for request in server.requests])


@pytest.mark.slow
@pytest.mark.parametrize(("status", "exit_status"), [(400, 1), (401, 2)])
def test_a_key_that_the_server_echoes(status, exit_status, server, flags, output):
    def respond(request):
        echo = f"{'.' * 280} {request.headers['authorization']} {quote(KEY, safe='')}"
        code, body, _ = refusal(status, echo) if request.number == 5 else completion(echo)
        return code, json.dumps(body).replace("/", r"\/"), {"X_Echo": KEY}

    server.respond = respond
    env = {"OPENAI_API_KEY": KEY, "OPENAI_LOG": "debug"}
    done = cqbench("generate", "--benchmark=starter", *flags, status=exit_status, env=env)
    for text in (done.stderr, output.read_text()):
        assert "Bearer REDACTED" in text
        assert "sk-made" not in text


def test_a_key_that_is_a_word_is_hidden_in_errors_but_left_in_code(
    server, generate, output, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    server.respond = lambda r: (
        completion("def test(): ...") if r.number == 1 else refusal(401, "test")
    )
    with pytest.raises(InputError, match="401: REDACTED"):
        generate("--concurrency=1")
    assert "def test()" in output.read_text()


def test_another_host_is_asked_through_the_proxy_without_a_key(server, generate, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    generate("--base-url", url := server.url.replace("127.0.0.1", "127.0.0.2"))
    assert server.requests[0].path == f"{url}/chat/completions"
    assert KEY not in str(server.requests)


def test_a_redirect_or_a_proxy_takes_no_key_elsewhere(server, generate, monkeypatch):
    with serving() as other:
        monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
        server.respond = lambda _: refusal(307, Location=f"{other.url}/messages")
        with pytest.raises(InputError, match=f"a redirect to {other.url}"):
            generate("--api=anthropic")
    assert not other.requests


@pytest.mark.parametrize(
    "settings",
    [
        {"base_url": ""},
        {"base_url": "localhost:8000"},
        {"base_url": "http://localhost:secret"},
        {"base_url": "http://me:secret@localhost/v1"},
        {"base_url": "http://localhost/v1?key=secret"},
        {"base_url": "http://localhost/v1", "api_key_env": "secret"},
        {"base_url": "http://localhost/v1", "api_key_env": "TWO_LINES"},
    ],
)
def test_a_key_in_the_wrong_place_is_not_repeated(settings, monkeypatch):
    monkeypatch.setenv("TWO_LINES", "secret\nsecret")
    with pytest.raises(InputError) as raised:
        Endpoint(**settings)
    assert "secret" not in str(raised.value)
