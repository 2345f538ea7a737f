"""Time the page of `guji serve` on a text, in Chromium, and take its picture."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

FRAMES = """async () => {
  const times = [], scroller = document.getElementById("scroller");
  for (let last = performance.now(); times.length < 200; last = performance.now()) {
    scroller.scrollTop += 80;
    await new Promise(requestAnimationFrame);
    times.push(performance.now() - last);
  }
  return times.sort((a, b) => a - b);
}"""
KEY = """async (key) => {
  const { isSaving } = await import("/static/editor.js"), start = performance.now();
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  do await new Promise(requestAnimationFrame); while (isSaving());
  return performance.now() - start;
}"""


def measure(page, text):
    for name, action in (
        ("annotate and open", lambda: page.set_input_files("#file", text)),
        ("reload", page.reload),
    ):
        start = time.perf_counter()
        action()
        page.wait_for_selector("[data-at]", timeout=300_000)
        print(f"{name}: {time.perf_counter() - start:.1f} s")
    frames = page.evaluate(FRAMES)
    print(f"a frame while scrolling: median {frames[100]:.0f} ms, 95% under {frames[190]:.0f} ms")
    for name, key in ("next doubt", "n"), ("an edit, saved and drawn", "Enter"):
        print(f"{name}: {median(page.evaluate(KEY, key) for _ in range(9)):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--picture", type=Path, help="take a picture, with the translation shown")
    parser.add_argument("--vertical", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        line = [
            sys.executable,
            "-m",
            "guji_pipelines",
            "serve",
            folder,
            "--port",
            "0",
            "--no-browser",
        ]
        server = subprocess.Popen(line, stdout=subprocess.PIPE, text=True)
        try:
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            page.goto(server.stdout.readline().strip())
            if not arguments.picture:
                return measure(page, arguments.text)
            page.set_input_files("#file", arguments.text)
            page.wait_for_selector("[data-at]")
            for option in ("#vertical", "#words") if arguments.vertical else ("#translation",):
                page.check(option)
            page.keyboard.press("p")
            page.wait_for_timeout(3000)
            page.screenshot(path=arguments.picture)
        finally:
            server.kill()


if __name__ == "__main__":
    main()
