"""The studio, over HTTP and in Chromium. Every request goes to the one server started here."""

import http.client
import json
import re
import zipfile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qs, urlsplit

import msgspec
import pypdfium2
import pytest

import hullplan as api
from hullplan.model.brief import AssetPaths, Brief
from hullplan.model.edits import OPERATIONS
from hullplan.pipeline.formats import FORMATS
from hullplan.pipeline.generation.generator import resolve_kind
from hullplan.storage.site_file import MAX_SITE_BYTES, encode_site
from hullplan.studio import routes
from hullplan.studio.downloads import DOWNLOAD_FORMATS
from tests.support.studio import (
    SMALL_COLONY_OPTIONS,
    SMALL_COLONY_QUERY,
    click_button,
    convert_to_screen_point,
    download_file,
    open_with_ink_theme,
    submit_field,
)
from tests.support.studio import address as address
from tests.support.studio import browser as browser
from tests.support.studio import expect as expect
from tests.support.studio import page as page


class HttpReply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    content: bytes

    @property
    def json(self):
        return json.loads(self.content)


@pytest.fixture(scope="module")
def send_request(address):
    def send_http_request(path, body=None, headers=()):
        connection = http.client.HTTPConnection(urlsplit(address).netloc)
        content = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, content, dict(headers))
        response = connection.getresponse()
        reply = HttpReply(response.status, response.headers, response.read())
        connection.close()
        return reply

    return send_http_request


@pytest.fixture(scope="module")
def site_url(send_request):
    return f"/api/sites/{send_request('/api/roll', SMALL_COLONY_OPTIONS).json['id']}"


def test_server_listens_on_loopback_and_reports_a_port_in_use(address, run_cli):
    assert urlsplit(address).hostname == "127.0.0.1"
    exit_code, _, errors = run_cli(f"studio --no-open --port {urlsplit(address).port}")
    assert exit_code == 2
    assert "choose another port" in errors


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "maps.example"},
        {"Host": "localhost:1"},
        {"Origin": "http://maps.example"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document"},
    ],
)
def test_other_hosts_and_origins_are_rejected(send_request, site_url, headers):
    assert send_request(f"{site_url}/file").status == 200
    assert send_request(f"{site_url}/file", headers=headers).status == 403
    assert send_request("/api/roll", SMALL_COLONY_OPTIONS, headers).status == 403


def test_cross_site_navigation_is_allowed_but_framing_is_not(send_request):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert (
        "default-src 'none'" in send_request("/", headers=link).headers["content-security-policy"]
    )
    assert send_request("/", headers=link | {"Sec-Fetch-Dest": "iframe"}).status == 403


@pytest.mark.parametrize("path", ["/routes.py", "/../routes.py", "/%2e%2e/routes.py", "/static/"])
def test_only_static_files_are_served(send_request, path):
    assert send_request(path).status == 404


def test_no_request_can_name_a_file(send_request, site_url, tmp_path):
    theme = tmp_path / "mine.toml"
    theme.write_text('extends = "ink"\n', "utf-8")
    replies = [
        send_request(f"{site_url}/picture", {"sheet": "main", "theme": str(theme)}),
        send_request(f"{site_url}/downloads", {"as": "pdf", "theme": str(theme)}),
        send_request(f"{site_url}/downloads", {"as": "booklet", "art_theme": str(theme)}),
        send_request(f"{site_url}/downloads", {"as": "pdf", "out": str(tmp_path)}),
        send_request(
            f"{site_url}/edit", {"op": "reroll", "stage": "furniture", "kits": [str(theme)]}
        ),
        send_request("/api/roll", {**SMALL_COLONY_OPTIONS, "kits": [str(theme)]}),
    ]
    assert [reply.status for reply in replies] == [400] * len(replies)


def test_uploads_are_capped(send_request):
    assert send_request("/api/roll", b" " * (routes.MAX_REQUEST_BYTES + 1)).status == 413
    reply = send_request("/api/sites", b" " * (MAX_SITE_BYTES + 1))
    assert reply.status == 413
    assert "64 MB" in reply.json["error"]


@pytest.mark.parametrize("body", [b"", b"[1]", b"\xff", b'{"rooms": "many"}', b'{"kind": "moon"}'])
def test_bad_requests_get_a_reason(send_request, body):
    reply = send_request("/api/roll", body)
    assert reply.status == 400
    assert reply.json["error"].endswith((".", "?"))


def test_roll_matches_the_api_and_upload_accepts_bom_and_crlf(send_request, site_url):
    file = send_request(f"{site_url}/file").content
    assert file == encode_site(api.roll(**SMALL_COLONY_OPTIONS))
    resaved = b"\xef\xbb\xbf" + file.replace(b"\n", b"\r\n")
    assert site_url.endswith(send_request("/api/sites", resaved).json["id"])


def test_forms_match_the_command_options(send_request):
    forms = send_request("/api/forms").json
    offered = {field["name"] for fields in forms["kinds"].values() for field in fields}
    described = {
        field.encode_name
        for field in msgspec.structs.fields(Brief)
        if field.type.__metadata__[0].description
    }
    assert offered == described - {"kind", "seed"}
    assert set(DOWNLOAD_FORMATS) - {"booklet"} == set(FORMATS) - {"overlays", "how-to"}
    for kind, fields in forms["kinds"].items():
        for field in (field for field in fields if field["type"] == "choice"):
            resolve_kind(
                Brief(kind=kind, seed="1", **{field["name"]: field["options"][0][0]}), AssetPaths()
            )


def test_page_exposes_every_edit_operation(send_request, site_url):
    scripts = Path(routes.__file__).with_name("static").glob("*.js")
    script_strings = set(
        re.findall(r'"([a-z-]+)"', "".join(js.read_text("utf-8") for js in scripts))
    )
    entities = send_request(f"{site_url}/things?level=main").json
    assert set(OPERATIONS) <= script_strings | {
        op for entity in entities for op in entity.get("values", ())
    }


def test_player_image_contains_no_secret(send_request, site_url):
    label = {"op": "add-label", "text": "Traitor", "at": [3, 3]}
    site = f"/api/sites/{send_request(f'{site_url}/edit', label).json['id']}"
    picture_options = {"sheet": "main", "finish": "sketch"}
    assert b"Traitor" in send_request(f"{site}/picture", picture_options).content

    def fetch_player_image(site_path):
        return send_request(
            send_request(f"{site_path}/players", {"sheet": "main"}).json["image_url"]
        ).content

    player_image = fetch_player_image(site)
    assert b"<svg" in player_image
    assert player_image == fetch_player_image(site_url)


def test_an_unrevealed_level_is_sent_only_with_reveal(send_request, site_url):
    status = send_request("/players/status").json
    assert send_request(f"{site_url}/players", {"sheet": "vents"}).status == 409
    assert send_request("/players/status").json == status
    assert send_request(f"{site_url}/players", {"sheet": "vents", "reveal": True}).json != status


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("roll", b"[1]"),
        ("roll", b"{"),
        ("roll", {**SMALL_COLONY_OPTIONS, "rooms": "many"}),
        ("sites", {"format": 1, "name": 3}),
        ("edit", {"op": "add-door", "width": "wide"}),
        ("players", {"sheet": 3}),
    ],
)
def test_errors_contain_no_decoder_text(send_request, site_url, path, body):
    reply = send_request(
        f"/api/{path}" if path in ("roll", "sites") else f"{site_url}/{path}", body
    )
    assert reply.status == 400
    assert not re.search(r"Expected `|got `|`\$|JSON is malformed|truncated", reply.json["error"])


@pytest.mark.slow
def test_roll_edit_and_export_in_the_browser(page, address, expect):
    page.goto(address)
    page.get_by_text("More choices").click()
    page.get_by_label("Rooms", exact=True).fill("8")
    page.get_by_label("Extra area").select_option("None")
    page.get_by_label("Underbelly").select_option("vents")
    page.get_by_label("Seed", exact=True).fill("tern")
    page.get_by_role("button", name="Roll a colony").click()
    page.locator("#world[data-finish=full]").wait_for()
    assert parse_qs(urlsplit(page.url).query) == parse_qs(SMALL_COLONY_QUERY[1:])

    submit_field(page.get_by_label("Site name"), "Tern Rock")
    before = api.load(download_file(page, "Save"))
    mess = next(space for space in before.levels[0].spaces if space.name == "Mess hall")
    inspector = page.locator("#inspector")
    click_button(inspector, f"{mess.key} Mess hall")
    submit_field(inspector.get_by_label("Name", exact=True), "The Long Table")
    submit_field(inspector.get_by_label("Referee’s note"), "The cook has the codes.")
    door = next(
        o for o in before.levels[0].openings if o.is_door and mess.id in o.spaces and not o.locked
    )
    page.mouse.click(*convert_to_screen_point(page, before, door.midpoint))
    inspector.get_by_label("Locked").check()
    expect(inspector.get_by_role("heading", level=2)).to_contain_text("Locked")

    click_button(page, "Download")
    page.get_by_label("Foundry module").check()
    with zipfile.ZipFile(download_file(page, "Download Foundry module")) as module:
        files = {name: module.read(name) for name in module.namelist()}
    manifest = next(content for name, content in files.items() if name.endswith("module.json"))
    assert json.loads(manifest)["title"] == "Tern Rock"
    assert any(b"The cook has the codes." in content for content in files.values())

    page.get_by_label("A zine").check()
    page.get_by_label("Editions").select_option("Booklet")
    booklet = pypdfium2.PdfDocument(download_file(page, "Download Booklet"))
    text = " ".join(" ".join(side.get_textpage().get_text_range() for side in booklet).split())
    for phrase in ("tern rock", "the long table", "the cook has the codes."):
        assert phrase in text.lower()

    page.keyboard.press("Escape")
    after = api.load(download_file(page, "Save"))
    assert next(o for o in after.levels[0].openings if o.id == door.id).locked
    assert api.check(after) == []


@pytest.mark.slow
def test_secrets_are_sent_to_the_players_only_after_consent(page, address, expect, send_request):
    open_with_ink_theme(page, address + SMALL_COLONY_QUERY)
    window = page.context.new_page()
    window.goto(f"{address}players")

    def fetch_player_image():
        return send_request("/players/image").content

    with page.expect_response("**/api/sites/*/players"):
        page.keyboard.press("p")
    first_image = fetch_player_image()
    click_button(page, "Players")
    click_button(page, "Send with secrets found")
    dialog = page.get_by_role("dialog", name="Reveal this level’s secrets?")
    expect(dialog).to_be_visible()
    assert fetch_player_image() == first_image
    with page.expect_response("**/api/sites/*/players"):
        click_button(dialog, "Reveal them")

    assert fetch_player_image() != first_image  # it now shows the vent entries
    image_url = send_request("/players/status").json["image_url"]
    expect(window.locator("#world img")).to_have_attribute("src", image_url)
