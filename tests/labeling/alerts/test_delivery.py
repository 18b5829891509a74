"""Only a loopback server of the test's own is ever contacted. Names are looked up in a table."""

import json
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest
from django.db import connection

from labeling import alerts
from labeling.alerts import delivery, webhooks
from labeling.models.alerts import Delivery
from tests.client import add_user

CHANNELS = "structures/bridge/channels/"
MARKUP = "<img src=x onerror=alert(1)>"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        status = self.server.statuses.pop(0) if self.server.statuses else 204
        if status == "trickle":
            with suppress(OSError):
                for _ in range(100):
                    self.wfile.write(b"H")
                    time.sleep(0.05)
            return
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def names(monkeypatch):
    """Each host name's answers, in turn; the last one stays. Numbers resolve as ever, with no lookup."""
    table, real = {}, socket.getaddrinfo

    def resolve(host, port, family=0, type=0, *_):
        answers = table.get(host, [[host]])
        addresses = answers.pop(0) if len(answers) > 1 else answers[0]
        return [entry for one in addresses for entry in real(one, port, family, type, 0, socket.AI_NUMERICHOST)]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return table


@pytest.fixture
def unplugged(names, monkeypatch):
    """No connection can be made. Gives the attempts."""
    attempts = []

    def refuse(address, *_, **__):
        attempts.append(address)
        raise ConnectionRefusedError

    monkeypatch.setattr("urllib3.util.connection.create_connection", refuse)
    return attempts


@pytest.fixture
def receiver(settings, names):
    settings.WEBHOOK_NETWORKS = ["127.0.0.1/32"]
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.requests, server.statuses, server.url = [], [], f"http://127.0.0.1:{server.server_port}/hook?key=hush"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def add_webhook(admin, address):
    return admin.post(CHANNELS, {"kind": "webhook", "address": address})


def test_the_signature_matches_the_reference_library():
    # From standardwebhooks' `Webhook(secret).sign("alert_1", the time 1700000000, '{"a": 1}')`.
    secret = "whsec_" + "c2htLWxhYmVsZXI9" * 2
    assert (
        webhooks.signature(secret, "alert_1", "1700000000", b'{"a": 1}')
        == "v1,/8vlw4n3uSLQvSHnPXbORGnrtHPHXaVorvgEgzpQzi8="
    )


def test_a_webhook_is_signed_and_retried_with_growing_waits(admin, receiver, raise_alert, clock):
    secret = add_webhook(admin, receiver.url)["secret"]
    receiver.statuses += [500, 307]
    raise_alert()
    arrived = []
    for _ in range(10):
        alerts.sweep()
        arrived.append(len(receiver.requests))
        if len(arrived) == 2:
            assert "Redirects are not followed" in admin.get(CHANNELS)[0]["error"]
        clock.wait(minutes=1)
    assert arrived == [1, 2, 2, 3, 3, 3, 3, 3, 3, 3]
    assert len({(path, headers["webhook-id"]) for path, headers, _ in receiver.requests}) == 1
    _, headers, body = receiver.requests[-1]
    signed = webhooks.signature(secret, headers["webhook-id"], headers["webhook-timestamp"], body)
    assert headers["webhook-signature"] == signed
    assert json.loads(body)["data"] == admin.get("alerts/")["results"][0] | {"url": None}
    assert admin.get(CHANNELS)[0]["error"] == ""
    assert secret not in admin.call("GET", CHANNELS).text
    assert "hush" not in admin.call("GET", "events/").text


def test_retries_end_and_the_page_says_so(admin, receiver, raise_alert, clock, client):
    add_webhook(admin, receiver.url)
    receiver.statuses += [503] * 20
    raise_alert()
    for _ in range(12):
        alerts.sweep()
        clock.wait(days=1)
    assert len(receiver.requests) == len(delivery.RETRY_MINUTES) + 1
    client.force_login(admin.user, "django.contrib.auth.backends.ModelBackend")
    assert "Could not reach 1 recipient" in client.get("/alerts/").text


def test_workers_that_sweep_at_once_send_each_alert_once(transactional_db, admin, receiver, raise_alert):
    add_webhook(admin, receiver.url)
    for about in range(20):
        raise_alert(about=about)
    workers = [threading.Thread(target=lambda: (alerts.sweep(), connection.close())) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    alerts.sweep()
    assert len(receiver.requests) == len({headers["webhook-id"] for _, headers, _ in receiver.requests}) == 20


def test_a_receiver_that_trickles_is_cut_off(admin, stream, receiver, monkeypatch):
    monkeypatch.setattr(webhooks, "TIMEOUT", 0.3)
    address = f"{CHANNELS}{add_webhook(admin, receiver.url)['id']}/test/"
    receiver.statuses.append("trickle")
    started = time.monotonic()
    assert "No answer" in admin.call("POST", address).json()["detail"]
    assert time.monotonic() - started < 4  # It would go on for five seconds.


def test_the_checked_address_is_the_one_connected_to(admin, stream, receiver, names):
    host = f"hook.invalid:{receiver.server_port}"
    names["hook.invalid"] = [["127.0.0.1"], ["127.0.0.1"], []]
    admin.post(f"{CHANNELS}{add_webhook(admin, f'http://me:p%40ss@{host}/')['id']}/test/")
    ((_, headers, _),) = receiver.requests
    assert (headers["Host"], headers["Authorization"]) == (host, "Basic bWU6cEBzcw==")


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.9", "192.168.1.1", "169.254.7.7", "100.64.0.1", "224.0.0.9"),
        *("::1", "::", "fe80::1", "fd00::1", "fec0::1", "ff0e::1"),
        *("::ffff:10.1.2.3", "::10.1.2.3", "64:ff9b::10.1.2.3", "2002:a01:203::"),
    ],
)
def test_inner_addresses_are_not_allowed(address):
    assert not webhooks.allowed(ip_address(address))


def test_public_addresses_and_the_operators_networks_are_allowed(settings):
    settings.WEBHOOK_NETWORKS = ["10.1.0.0/16"]
    addresses = ["93.184.216.34", "2606:2800::1", "64:ff9b::93.184.216.34", "10.1.2.3", "10.2.2.3"]
    assert [webhooks.allowed(ip_address(address)) for address in addresses] == [True, True, True, True, False]


def test_a_channel_to_an_inner_address_is_refused_in_any_spelling(admin, stream, names, unplugged):
    names["inner.invalid"] = [["93.184.216.34", "192.168.1.1"]]
    for host in ("127.0.0.1", "2130706433", "0x7f.1", "[::1]", "169.254.7.7", "a@10.1.2.3:8080", "inner.invalid"):
        refusal = admin.call("POST", CHANNELS, {"kind": "webhook", "address": f"http://{host}/"})
        assert "SHM_WEBHOOK_NETWORKS" in refusal.json()["detail"]
    for address in ("ftp://hook.invalid/", "hook.invalid", "http://", "http://hook.invalid:99999/", "http://a\nb/"):
        assert admin.call("POST", CHANNELS, {"kind": "webhook", "address": address}).status_code == 400
    assert unplugged == admin.get(CHANNELS) == []


def test_a_name_that_turns_private_later_is_refused_when_sending(admin, names, unplugged, raise_alert):
    names["hook.invalid"] = [["93.184.216.34"], ["10.1.2.3"]]
    add_webhook(admin, "https://hook.invalid/")
    raise_alert()
    alerts.sweep()
    assert "private" in Delivery.objects.get().error
    assert unplugged == []


def test_mail_goes_once_to_channels_and_to_those_who_asked_and_may_see_it(
    admin, viewer, engineer, raise_alert, settings, mailoutbox
):
    duty = {"kind": "email", "address": "duty@example.org"}
    assert "SHM_EMAIL_URL" in admin.call("POST", CHANNELS, duty).text
    settings.SEND_EMAIL, settings.SITE_URL = True, "https://shm.example.org"
    admin.post(CHANNELS, duty)
    assert admin.call("POST", CHANNELS, duty).status_code == 409
    assert admin.call("POST", CHANNELS, duty | {"address": "a@example.org, b@example.org"}).status_code == 400
    for api, name in ((admin, "duty"), (viewer, "viewer"), (add_user("outsider"), "outsider")):
        api.patch("account/", {"email": f"{name}@example.org", "email_alerts": True})
    engineer.patch("account/", {"email": "engineer@example.org"})
    raise_alert()
    alerts.sweep()
    alerts.sweep()
    assert sorted(mail.to for mail in mailoutbox) == [["duty@example.org"], ["viewer@example.org"]]
    assert "https://shm.example.org/alerts/?stream=deck" in mailoutbox[0].body


def test_names_stay_text_in_mail(admin, live, settings, mailoutbox):
    settings.SEND_EMAIL = True
    admin.post(CHANNELS, {"kind": "email", "address": "duty@example.org"})
    admin.patch("streams/deck/", {"name": "=1+1\r\nBcc: spy@example.org"})
    admin.post("streams/deck/states/", {"name": MARKUP, "severity": "severe"})
    live(1, label=MARKUP)
    alerts.sweep()
    message = mailoutbox[0].message()
    assert (message.get_content_type(), message["Bcc"]) == ("text/plain", None)
    assert message["Subject"] == "[SHM Labeler] Severe state: bridge / =1+1 Bcc: spy@example.org"
    assert f"“{MARKUP}”" in mailoutbox[0].body
