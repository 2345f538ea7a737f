"""Run a page's scripts in Chromium. The browser has no network: the fetcher gets it everything."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from playwright.sync_api import Error, sync_playwright

from .fetch import AGENT, Fetched, Fetcher

_WANTED = ("document", "script", "xhr", "fetch")
_MOST_REQUESTS = 100
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]


@contextmanager
def chromium() -> Iterator[Any]:
    with sync_playwright() as playwright:
        own = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
        try:
            browser = playwright.chromium.launch(executable_path=own, args=_FLAGS)
        except Error:
            raise OSError("Chromium did not start. Run: playwright install chromium") from None
        yield browser


def renderer(browser: Any, fetcher: Fetcher) -> Callable[[Fetched], str]:
    def render(first: Fetched) -> str:
        served = 0

        def serve(route: Any) -> None:
            nonlocal served
            request, served = route.request, served + 1
            if (
                request.method == "GET"
                and request.resource_type in _WANTED
                and served <= _MOST_REQUESTS
            ):
                with suppress(ValueError):
                    got = first if served == 1 else fetcher.get(request.url, page=False)
                    return route.fulfill(
                        body=got.content, content_type=got.headers.get("content-type")
                    )
            route.abort()

        try:
            with browser.new_context(user_agent=AGENT, service_workers="block") as context:
                context.route("**/*", serve)
                page = context.new_page()
                page.set_default_timeout(1000 * fetcher.limits.timeout)
                page.goto(first.url, wait_until="networkidle")
                # Unlike page.content, this gives up on a script that never ends.
                return page.locator("html").evaluate("element => element.outerHTML")
        except Error as error:
            raise ValueError(f"the browser failed: {error.message.splitlines()[0]}") from None

    return render
