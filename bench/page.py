"""The library page at size, in Chromium: its first photos, a jump, and the frames while it scrolls."""

import shutil
import statistics
import time

from playwright.sync_api import sync_playwright

LOADED = "() => document.querySelector('.tile') && !document.querySelector('.tile:not([data-id])')"
FRAMES = """async () => {
    const times = [];
    for (let frame = 0; frame < 300; frame++) {
        times.push(await new Promise(requestAnimationFrame));
        scrollBy(0, 50);
    }
    return times.slice(1).map((time, at) => time - times[at]);
}"""


def measure_page(address: str) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        started = time.monotonic()
        page.goto(address)
        page.wait_for_function(LOADED)
        first, started = time.monotonic() - started, time.monotonic()
        page.evaluate("scrollTo(0, document.body.scrollHeight / 2); new Promise(requestAnimationFrame)")
        page.wait_for_function(LOADED)
        jump, frames = time.monotonic() - started, page.evaluate(FRAMES)
        usual, slow = statistics.median(frames), statistics.quantiles(frames, n=20)[-1]
        print(
            f"  the page: first photos in {first:.1f} s, a jump in {jump:.2f} s. Frames at 3,000 px a second: "
            f"{usual:.0f} ms, and {slow:.0f} at the 95th percentile"
        )
