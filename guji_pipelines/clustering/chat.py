"""Ask a language model, at an OpenAI-compatible endpoint or here, and keep its answers."""

import json
import os
import sqlite3
import time
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol

KEY = "GUJI_API_KEY"
_TRIES, _LONGEST_WAIT = 6, 90
_ANSWER_TOKENS = 24


class TooLongError(Exception):
    """The model has no room for the prompt."""


class RefusedError(Exception):
    """The model or its filter would not answer."""


class Backend(Protocol):
    #: Tells this model's answers from any other's.
    identity: str

    def __call__(self, prompt: str, counts: Counter[str]) -> str: ...


class Endpoint:
    """`url` is the API's base, or its whole address. The key comes only from GUJI_API_KEY."""

    def __init__(self, url: str, model: str) -> None:
        import httpx

        try:
            address = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise ValueError(f"--endpoint is not an address: {error}") from None
        if address.scheme not in ("http", "https"):
            raise ValueError("--endpoint must start with http:// or https://")
        path = address.path.rstrip("/").removesuffix("/chat/completions")
        self._url, self._model = address.copy_with(path=f"{path}/chat/completions"), model
        headers = {}
        if key := os.environ.get(KEY, "").strip():
            azure = address.host.endswith(".azure.com") or "api-version" in address.params
            headers = {"api-key": key} if azure else {"Authorization": f"Bearer {key}"}
        local = address.host in ("localhost", "127.0.0.1", "::1")
        self._client = httpx.Client(headers=headers, timeout=180, trust_env=not local)
        self._options: dict[str, Any] = {"temperature": 0, "max_tokens": _ANSWER_TOKENS}
        self.identity = f"{self._url} {model}"

    def __call__(self, prompt: str, counts: Counter[str]) -> str:
        import httpx

        body = {"model": self._model, "messages": [{"role": "user", "content": prompt}]}
        for attempt in range(_TRIES):
            wait = 2.0**attempt
            try:
                reply = self._client.post(self._url, json=body | self._options)
            except httpx.ConnectError as error:
                raise OSError(f"cannot reach {self._url.host}: {error}") from None
            except httpx.HTTPError as error:
                problem, reason = "server_errors", repr(error)
            else:
                if reply.is_success:
                    return _content(reply)
                said, reason = reply.text.lower(), f"{reply.status_code} {reply.text[:300]}"
                if reply.status_code == 429:
                    problem, asked = "rate_limits", reply.headers.get("Retry-After", "")
                    wait = float(asked) if asked.isdecimal() else wait
                elif reply.status_code >= 500:
                    problem = "server_errors"
                elif "content_filter" in said:
                    raise RefusedError
                elif reply.status_code == 413 or (reply.status_code == 400 and "context" in said):
                    raise TooLongError
                elif any(option in said for option in self._options):
                    # Reasoning models take neither option.
                    self._options = {}
                    continue
                else:
                    raise OSError(f"{self._url.host} answered {reason} (a key goes in {KEY})")
            counts[problem] += 1
            time.sleep(min(wait, _LONGEST_WAIT))
        raise OSError(f"{self._url.host} keeps failing: {reason}. The answers so far are kept.")


def _content(reply: Any) -> str:
    """A reply of the wrong shape counts as an empty answer."""
    try:
        if reply.headers.get("Content-Type", "").startswith("text/event-stream"):
            # `transformers serve` streams its answer unasked.
            events = (json.loads(x[5:]) for x in reply.text.split("\n") if x.startswith("data: {"))
            deltas = (choice["delta"] for event in events for choice in event["choices"])
            return "".join(delta.get("content") or "" for delta in deltas)
        choice = reply.json()["choices"][0]
        if choice.get("finish_reason") == "content_filter" or choice["message"].get("refusal"):
            raise RefusedError
        return str(choice["message"]["content"] or "")
    except ValueError, LookupError, TypeError, AttributeError:
        return ""


class Local:
    def __init__(self, name: str) -> None:
        from transformers import (
            AutoConfig,
            AutoModelForCausalLM,
            AutoModelForSeq2SeqLM,
            AutoTokenizer,
        )

        from guji_components.devices import best_device
        from guji_components.transformer.checkpoints import fetching

        from ..files import fingerprint

        with fetching(name, "Qwen/Qwen2.5-1.5B-Instruct; google/flan-t5-base"):
            config = AutoConfig.from_pretrained(name)
            kind: Any = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            self._model = kind.from_pretrained(name).to(best_device())
        self._room = min(getattr(config, "max_position_embeddings", 512), 8192) - _ANSWER_TOKENS
        self.identity = fingerprint(name)

    def __call__(self, prompt: str, counts: Counter[str]) -> str:
        from guji_components.transformer.checkpoints import quiet

        with quiet():
            if chat := bool(self._tokenizer.chat_template):
                turn = [{"role": "user", "content": prompt}]
                prompt = self._tokenizer.apply_chat_template(
                    turn, tokenize=False, add_generation_prompt=True
                )
            ids = self._tokenizer(
                prompt, return_tensors="pt", add_special_tokens=not chat
            ).input_ids
            if ids.shape[1] > self._room:
                raise TooLongError
            ids = ids.to(self._model.device)
            options = {"max_new_tokens": _ANSWER_TOKENS, "do_sample": False}
            made = self._model.generate(ids, attention_mask=ids >= 0, **options)[0]
        start = 0 if self._model.config.is_encoder_decoder else ids.shape[1]
        return self._tokenizer.decode(made[start:], skip_special_tokens=True)


class Cached:
    """The file has a hash of each prompt, never its text."""

    def __init__(self, backend: Backend, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._backend, self.identity = backend, backend.identity
        try:
            self._store = sqlite3.connect(path, isolation_level=None)
            self._store.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, answer)")
        except sqlite3.Error as error:
            raise ValueError(f"{path} cannot be the cache: {error}") from None

    def __call__(self, prompt: str, counts: Counter[str]) -> str:
        key = sha256(f"{self.identity}\0{prompt}".encode()).hexdigest()
        if row := self._store.execute("SELECT answer FROM answers WHERE key = ?", [key]).fetchone():
            counts["cached"] += 1
            return row[0]
        counts["asked"] += 1
        if answer := self._backend(prompt, counts).encode(errors="replace").decode():
            self._store.execute("INSERT OR REPLACE INTO answers VALUES (?, ?)", [key, answer])
        return answer
