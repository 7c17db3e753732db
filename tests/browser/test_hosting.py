"""A team's first day under the Procfile: behind nginx with TLS, on PostgreSQL and S3, with Glewlwyd."""

import re
import signal
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.dashboard.hosting import backing, front
from tests.dashboard.hosting.shop import PASSWORD, orders
from tests.servers import free_port, hosting

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright, from the dev extra").expect

SHARED = "/explore?source=example:pizzeria&k=3&view=table"


def fill_in(tab, button, **fields):
    for name, text in fields.items():
        tab.page.locator(f"input[name={name}]").fill(text)
    with tab.page.expect_navigation():
        tab.page.get_by_role("button", name=button, exact=True).click()


def forgive(tab, status):
    """Chromium logs each refused request as an error."""
    assert any(status in fault for fault in tab.faults)
    tab.faults[:] = [fault for fault in tab.faults if status not in fault]


def invite(admin, email, role):
    admin.page.get_by_label("E-mail address").fill(email)
    admin.choose("Role", role)
    admin.page.get_by_role("button", name="Make a link", exact=True).click()
    expect(admin.page.get_by_label("Open invitations")).to_contain_text(email)
    admin.settle()
    return admin.page.get_by_label("Invitation link").input_value()


@pytest.fixture
def site(tmp_path):
    psycopg = pytest.importorskip("psycopg", reason="needs the hosted extra")
    (certificate, key), (ours, theirs, inner) = backing.self_signed(tmp_path), (free_port() for _ in range(3))
    url, provider = f"https://127.0.0.1:{ours}", f"https://localhost:{theirs}"
    with ExitStack() as stack:
        start = stack.enter_context
        way_back, people = f"{url}/sign-in/provider/return", {"cy@example.com": PASSWORD}
        sites = {
            ours: f"location / {{ proxy_pass http://127.0.0.1:{inner}; }}",
            theirs: start(front.glewlwyd(tmp_path, provider, way_back, key, people)),
        }
        start(front.tls_proxy(tmp_path, certificate, key, sites))
        database, new_bucket = start(backing.postgres_server())(), start(backing.s3_server())
        variables = {
            "SUSHI_URL": url,
            "SUSHI_ANSWER_SECONDS": 3,
            "SUSHI_OIDC_ISSUER": f"{provider}/api/oidc",
            "REQUESTS_CA_BUNDLE": certificate,
            "DATABASE_URL": database,
            "XDG_DATA_HOME": tmp_path,
        }
        server = start(hosting(None, inner, **variables, **front.CLIENT, **new_bucket()))

        def end_sign_ins(name):
            with psycopg.connect(database) as connection:
                theirs = "person IN (SELECT id FROM people WHERE name = %s)"
                connection.execute(f"UPDATE sign_ins SET expires_at = '2000-01-01' WHERE {theirs}", [name])

        yield SimpleNamespace(url=url, log=server.log, s3=new_bucket.process, end_sign_ins=end_sign_ins)


def upload_while_s3_stalls(tab, s3):
    """The browser gets an answer in time all the same, and waits for the real one."""
    page = tab.open("/data")
    s3.send_signal(signal.SIGSTOP)
    try:
        with page.expect_request("**/answer/*"):
            file = {"name": "orders.csv", "mimeType": "text/csv", "buffer": orders()}
            page.locator("input[type=file]").first.set_input_files(file)
    finally:
        s3.send_signal(signal.SIGCONT)
    page.wait_for_url("**/data?*draft=*")
    expect(tab.settle().locator("#page")).to_contain_text("120")


def through_glewlwyd(tab, name):
    page = tab.page
    page.get_by_role("link", name="Continue with").click()
    page.locator("#username").fill(name)
    page.locator("#password").fill(PASSWORD)
    page.keyboard.press("Enter")
    with page.expect_response(lambda reply: reply.request.method == "PUT"):
        page.get_by_role("button", name="Grant access").click()
    page.get_by_role("button", name="Continue").click()


def test_a_team_joins_shares_and_signs_in_again(new_tab, site):
    ana, bo, cy = (new_tab(site.url, ignore_https_errors=True) for _ in range(3))
    ana.page.goto(site.url)
    expect(ana.page.locator(".notice")).to_contain_text("Nobody has joined yet")
    ana.page.goto(re.search(r"https\S+/join/\S+", site.log())[0])
    fill_in(ana, "Join", email="ana@example.com", name="Ana <b>", password=PASSWORD)
    assert [(cookie["name"], cookie["secure"]) for cookie in ana.context.cookies()] == [
        ("__Host-sushi", True)
    ]
    upload_while_s3_stalls(ana, site.s3)
    ana.open("/team?tab=people")
    expect(ana.page.get_by_role("table", name="People")).to_contain_text("Ana <b>")

    bo.page.goto(invite(ana, "bo@example.com", "Editor"))
    expect(bo.page.locator("form")).to_contain_text("role of editor")
    fill_in(bo, "Join", name="Bo", password="the first password")
    bo.open("/team?tab=people")
    expect(bo.page.get_by_role("table", name="People")).to_contain_text("ana@example.com")
    expect(bo.page.get_by_text("Invite someone")).to_have_count(0)
    bo.page.get_by_role("link", name="Change password").click()
    fill_in(bo, "Change the password", current="the first password", password=PASSWORD)
    bo.open("/team")
    site.end_sign_ins("Bo")
    fill_in(bo, "Sign out")

    # A shared link leads through the sign-in to the very same view.
    bo.page.goto(site.url + SHARED)
    fill_in(bo, "Sign in", email="bo@example.com", password="the first password")
    expect(bo.page.get_by_role("alert")).to_contain_text("is wrong")
    forgive(bo, "400")
    fill_in(bo, "Sign in", password=PASSWORD)
    bo.settle(background=True)
    assert (bo.state["k"], bo.refusal) == (["3"], None)
    site.end_sign_ins("Bo")
    bo.page.get_by_label("Export", exact=True).first.click()
    bo.page.get_by_role("button", name="CSV").first.click()
    expect(bo.page.get_by_role("status").filter(has_text="Your sign-in has ended")).to_be_visible()

    # Glewlwyd does not say that an address is verified, so the first time starts from the invitation.
    cy.page.goto(invite(ana, "cy@example.com", "Viewer"))
    through_glewlwyd(cy, "cy")
    cy.page.wait_for_url(f"{site.url}/")
    cy.faults.clear()  # of Glewlwyd's own page
    cy.open(SHARED)
    cy.settle(background=True)
    site.end_sign_ins("Cy")
    cy.page.evaluate("sushi.set({k: 4})")
    expect(cy.page.get_by_role("status").filter(has_text="Your sign-in has ended")).to_be_visible()
    cy.page.get_by_role("link", name="Continue with").click()
    cy.page.get_by_role("button", name="Continue").click()
    cy.page.wait_for_url(f"{site.url}/explore?*")
    cy.faults.clear()
    cy.settle(background=True)
    assert (cy.state["k"], cy.refusal) == (["4"], None)

    ana.page.set_viewport_size({"width": 375, "height": 700})
    ana.open("/team?tab=people")
    change = ana.page.get_by_role("button", name="Change: cy@example.com").bounding_box()
    assert change["x"] + change["width"] <= 375
    ana.page.get_by_label("E-mail address").fill("CY@example.com")
    ana.choose("Role", "Editor")
    ana.click("Make a link")
    ana.answer("Change the role")
    expect(ana.page.get_by_role("table", name="People").get_by_role("row", name="cy@")).to_contain_text(
        "Editor"
    )
    ana.click("Change: bo@example.com")
    ana.choose("New role", "Viewer")
    ana.click("Change role")
    expect(ana.page.get_by_role("row", name="bo@example.com")).to_contain_text("Viewer")
    ana.click("Change: cy@example.com")
    ana.click("Remove from the team")
    expect(ana.page.get_by_role("row", name="cy@example.com")).to_have_count(0)
    cy.page.reload()
    expect(cy.page.get_by_role("heading")).to_have_text("Sign in")
    ana.settle()
    assert not any(word in site.log() for word in ("Traceback", "example.com", PASSWORD)), site.log()
