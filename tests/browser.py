"""Fixtures that drive the app in headless Chromium, against a live server with the embedded worker."""

import os
import threading

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.test import Client
from playwright.sync_api import expect, sync_playwright
from waitress import create_server

from labeling import embedded
from tests.programs import CHROMIUM_FLAGS, required


@pytest.fixture(scope="session")
def chromium():
    program = required("chromium")
    # Playwright runs an event loop in this thread, which Django mistakes for async code.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    expect.set_options(timeout=30_000)  # Only a failing test waits this long; a busy machine may need much of it.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)


@pytest.fixture
def site(transactional_db):
    """The address of a live server on the test database."""
    application = get_wsgi_application()
    server = create_server(application, host="127.0.0.1", port=0, threads=2)
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    with embedded.working():
        yield f"http://127.0.0.1:{server.effective_port}"
        server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
    thread.join()


@pytest.fixture
def browse(chromium, site):
    """`browse(api, path)` opens a page as that user, or signed out for None. Any console error fails the test.

    A test that provokes a refusal on purpose passes `refusals=True`, since Chromium logs every 4xx reply.
    """
    contexts, problems = [], []

    def open_page(api, path="/", *, refusals=False, width=1366, height=850):
        context = chromium.new_context(base_url=site, viewport={"width": width, "height": height})
        contexts.append(context)
        if api:
            client = Client()
            client.force_login(api.user, "django.contrib.auth.backends.ModelBackend")
            name = settings.SESSION_COOKIE_NAME
            context.add_cookies([{"name": name, "value": client.cookies[name].value, "url": site}])
        page = context.new_page()

        def on_console(message):
            if message.type == "error" and not (refusals and "status of 4" in message.text):
                problems.append(f"{message.text} ({message.location['url']})")

        def on_request(request):
            if not request.url.startswith((site, "data:", "blob:")):
                problems.append(f"request to {request.url}")

        page.on("console", on_console)
        page.on("request", on_request)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.goto(path)
        return page

    yield open_page
    found = list(problems)
    for context in contexts:
        context.close()
    assert not found


def assert_accessible(page):
    """No serious or critical finding by axe-core."""
    violations = Axe().run(page).response["violations"]
    serious = [v for v in violations if v["impact"] in ("serious", "critical")]
    assert not [(v["id"], [node["html"][:200] for node in v["nodes"]]) for v in serious]
