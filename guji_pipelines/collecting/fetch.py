"""Fetch public pages politely, and nothing else."""

import ipaddress
import socket
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import httpx
from protego import Protego

AGENT = "guji-pipelines"
_REDIRECTS = 10
#: The part of a robots.txt that is read, as RFC 9309 allows, and the longest delay that it may ask.
_ROBOTS_BYTES, _LONGEST_DELAY = 512_000, 60
#: IPv6 addresses that carry an IPv4 one in their last four bytes.
_CARRIERS = [ipaddress.ip_network(one) for one in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]

_tls = cache(httpx.create_ssl_context)


@dataclass(frozen=True, kw_only=True)
class Limits:
    #: Seconds between two requests to a host.
    delay: float = 1
    #: Seconds for one request.
    timeout: float = 30
    size: int = 30_000_000
    allow_private: bool = False
    #: Hosts that may be private even so.
    hosts: Collection[str] = ()


class Fetched(NamedTuple):
    url: str
    status: int
    headers: httpx.Headers
    content: bytes


def is_public(address: str) -> bool:
    parsed = ipaddress.ip_address(address)
    if any(parsed in network for network in _CARRIERS):
        parsed = ipaddress.ip_address(parsed.packed[-4:])
    return parsed.is_global and not parsed.is_multicast


@contextmanager
def _deadline(seconds: float) -> Iterator[Callable[[str, dict], None]]:
    """Yield an httpx trace that cuts the connection `seconds` after it is made.

    httpx's own limit is for each read, so a server that drips its answer never meets it.
    """
    late = threading.Event()

    def cut(connection: socket.socket) -> None:
        late.set()
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)

    def trace(event: str, details: dict) -> None:
        if event == "connection.connect_tcp.complete":
            # TLS takes the socket over, but leaves a duplicate usable.
            copy = stack.enter_context(details["return_value"].get_extra_info("socket").dup())
            timer = threading.Timer(seconds, cut, [copy])
            stack.callback(timer.cancel)
            timer.start()

    with ExitStack() as stack:
        try:
            yield trace
        except httpx.HTTPError:
            if not late.is_set():
                raise
    if late.is_set():
        raise httpx.ReadTimeout("too slow")


class Fetcher:
    """Every failure is a ValueError that says why."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._robots: dict[str, Protego | ValueError] = {}
        self._next: dict[str, float] = {}

    def get(self, url: str, *, page: bool = True) -> Fetched:
        """With `page` off, it is part of a page that a browser shows, and does not wait."""
        fetched = self._follow(url, robots=True, wait=page)
        if fetched.status >= 300:
            raise ValueError(f"the server answered {fetched.status}")
        return fetched

    def _follow(self, link: str, *, robots: bool, wait: bool) -> Fetched:
        try:
            url = httpx.URL(link)
            for _ in range(_REDIRECTS + 1):
                addresses = self._resolve(url)
                delay = self._permit(url) if robots else 0
                if wait:
                    time.sleep(max(self._next.get(url.host, 0) - time.monotonic(), 0))
                try:
                    fetched = self._request(url, addresses, cut=not robots)
                finally:
                    self._next[url.host] = time.monotonic() + max(self.limits.delay, delay)
                if not (300 <= fetched.status < 400 and "location" in fetched.headers):
                    return fetched
                url = url.join(fetched.headers["location"])
        except httpx.TimeoutException:
            raise ValueError(f"no answer within {self.limits.timeout:g} seconds") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, OverflowError) as error:
            raise ValueError(f"cannot be fetched: {error}") from None
        raise ValueError(f"more than {_REDIRECTS} redirects")

    def _resolve(self, url: httpx.URL) -> list[str]:
        if url.scheme not in ("http", "https") or not url.host:
            raise ValueError(f"{url} is not a web address")
        found = socket.getaddrinfo(url.raw_host, None, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(one[4][0]) for one in found))
        allowed = self.limits.allow_private or url.host in self.limits.hosts
        if not allowed and not all(map(is_public, addresses)):
            raise ValueError(f"{url.host} is a private address; --allow-host would allow it")
        return addresses

    def _permit(self, url: httpx.URL) -> float:
        """Return the delay that the site asks for."""
        site = f"{url.scheme}://{url.netloc.decode()}"
        if site not in self._robots:
            try:
                _, status, _, content = self._follow(f"{site}/robots.txt", robots=False, wait=True)
                if status >= 500 or status == 429:
                    raise ValueError(f"the server answered {status}")
                rules = content.decode("utf-8-sig", "replace") if status < 300 else ""
                self._robots[site] = Protego.parse(rules)
            except ValueError as error:
                self._robots[site] = ValueError(f"its robots.txt cannot be read: {error}")
        if isinstance(known := self._robots[site], ValueError):
            raise known
        if not known.can_fetch(str(url), AGENT):
            raise ValueError("robots.txt forbids it")
        if (delay := known.crawl_delay(AGENT) or 0) > _LONGEST_DELAY:
            raise ValueError(f"robots.txt asks for {delay:g} seconds between requests")
        return delay

    def _request(self, url: httpx.URL, addresses: list[str], cut: bool) -> Fetched:
        """Connect to an address that was checked, as a second look-up might give another."""
        for address in addresses[:-1]:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return self._request_at(url, address, cut)
        return self._request_at(url, addresses[-1], cut)

    def _request_at(self, url: httpx.URL, address: str, cut: bool) -> Fetched:
        headers = {"Host": url.netloc.decode(), "User-Agent": AGENT, "Accept-Encoding": "gzip"}
        content = bytearray()
        most = _ROBOTS_BYTES if cut else self.limits.size
        # A client for each request carries no cookie or connection from one site to another.
        client = httpx.Client(verify=_tls(), trust_env=False, timeout=self.limits.timeout)
        with client, _deadline(self.limits.timeout) as trace:
            extensions = {"sni_hostname": url.raw_host.decode(), "trace": trace}
            request = client.build_request(
                "GET", url.copy_with(host=address), headers=headers, extensions=extensions
            )
            reply = client.send(request, stream=True)
            if reply.headers.get("content-encoding", "gzip").lower() not in ("gzip", "identity"):
                raise ValueError("it is compressed in a way that was not asked for")
            for chunk in reply.iter_bytes() if reply.is_success else ():
                content += chunk
                if len(content) > most:
                    if cut:
                        break
                    raise ValueError(f"larger than {most / 1e6:g} MB")
        return Fetched(str(url), reply.status_code, reply.headers, bytes(content))
