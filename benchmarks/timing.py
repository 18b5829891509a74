"""Timing calls to a live site."""

import shutil
import time
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.programs import CHROMIUM_FLAGS


class Timer:
    """`results` has, by name, the milliseconds of each repeat and the sizes that the job itself grows with."""

    def __init__(self):
        self.results = {}

    def __call__(self, name, action, repeats, *grows_with):
        times = []
        for _ in range(repeats):
            start = time.perf_counter()
            action()
            times.append(1000 * (time.perf_counter() - start))
        self.results[name] = times, grows_with


@contextmanager
def signed_in_page(site):
    """Headless Chromium, as the admin."""
    script = "from labeling import accounts, users; print(accounts.sign_in_path(users.find('admin')))"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=CHROMIUM_FLAGS)
        page = browser.new_page(base_url=f"http://127.0.0.1:{site.port}", viewport={"width": 1366, "height": 768})
        page.goto(site.shm("shell", "-v0", "-c", script).stdout.strip())
        page.goto("about:blank")
        yield page


def open_page(page, path, drawn):
    """Until the selector `drawn` matches."""
    assert page.goto(path, wait_until="commit").ok, path
    page.wait_for_function("drawn => document.querySelector(drawn)", arg=drawn)
