import re
import sys
from http.cookiejar import CookieJar
from json import load
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

from tests.deployments import clean_environment
from tests.processes import Process, wait_until


def test_the_demo_opens_with_history_and_queries_and_keeps_receiving(tmp_path):
    # The demo must keep away from the deployment that the environment names.
    env = clean_environment(tmp_path / "real") | {"DATABASE_URL": f"sqlite:///{tmp_path}/real.sqlite3"}
    demo = Process([Path(sys.executable).with_name("shm"), "demo", "--port", 0], tmp_path / "demo.log", env=env).start()
    try:
        link = wait_until(lambda: re.search(r"(http://127\.0\.0\.1:\d+)/\S+\n", demo.log.read_text()), "the link")
        browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
        assert "Sign out" in browser.open(link[0].strip()).read().decode()

        def deck():
            return load(browser.open(f"{link[1]}/api/v1/streams/deck/"))

        opening = deck()
        assert opening["records"] >= 2880
        assert 0 < opening["labels"] < 50
        assert load(browser.open(f"{link[1]}/api/v1/overview/"))[0]["queries"] > 0
        wait_until(lambda: deck()["records"] > opening["records"], "a live record")
    finally:
        status = demo.stop()
    assert status == 0
    assert [path.name for path in tmp_path.iterdir()] == ["demo.log"]
