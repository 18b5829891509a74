"""Timing calls to a live site."""

import time

from tests.deployments import Http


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


def sign_in_path(site):
    script = "from labeling import accounts, users; print(accounts.sign_in_path(users.find('admin')))"
    return site.shm("shell", "-v0", "-c", script).stdout.strip()


def signed_in(site):
    """A client without a token, and the cookie of the admin's session."""
    browser = Http(site.port)
    cookies = browser.call("GET", sign_in_path(site)).headers.get_all("Set-Cookie")
    return browser, "; ".join(cookie.partition(";")[0] for cookie in cookies)
