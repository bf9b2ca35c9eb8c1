"""The drawing page, in a real browser."""

import shutil

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from vehdet_gpu.cli import main
from vehdet_gpu.sites.site import load_site

SQUARE = np.array([(0, 0), (60, 0), (60, 50), (0, 50)])
HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


class Editor:
    def __init__(self, page, file):
        self.page, self.file = page, file

    def open(self):
        self.page.goto(self.file.with_suffix(".html").as_uri())

    def screen(self, point):
        """By where the picture lies on the screen, not by the page's own arithmetic."""
        box = self.page.locator("#picture").bounding_box()
        return (np.array((box["x"], box["y"])) + (np.array(point) + 0.5) * box["width"] / 480).tolist()

    def draw(self, tool, points, text=None):
        self.page.locator("#tools").get_by_role("button", name=tool, exact=True).click()
        for point in points:
            self.page.mouse.click(*self.screen(point))
        if len(points) > 2:
            self.page.keyboard.press("Enter")
        if text:
            self.page.keyboard.insert_text(text)
            self.page.keyboard.press("Enter")

    def drag(self, start, end):
        self.page.mouse.move(*self.screen(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.screen(end), steps=2)
        self.page.mouse.up()

    def saved(self):
        with self.page.expect_download() as download:
            self.page.click("#download")
        download.value.save_as(self.file)
        return load_site(self.file)


@pytest.fixture
def editor(browser, ground, tmp_path):
    cv2.imwrite(str(tmp_path / "place.png"), ground(0))
    assert main(["site", str(tmp_path / "place.png"), "-o", str(tmp_path / "site.json")]) == 0
    page, trouble = browser.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
    editor = Editor(page, tmp_path / "site.json")
    editor.open()
    yield editor
    page.close()
    assert not trouble


def test_every_kind_of_mark_reaches_the_file_and_comes_back(editor):
    editor.draw("Gate", [(100, 40), (100, 140)], HOSTILE)
    for k, tool in enumerate(["Zone", "Leave out", "Road", "Car park"]):
        editor.draw(tool, SQUARE + np.array((20 + 80 * k, 200)))
    editor.page.get_by_label("Capacity").fill("12")
    editor.draw("Control patch", SQUARE + 100)
    editor.page.get_by_label("It is always").select_option("full")
    editor.draw("Distance", [(40, 20), (440, 20)], "44,5 m")
    positions = ["0.0, 0.0", "0,0 0,0004", "0°00'01.08\"S 0°00'01.44\"E", "-0.0003;0"]
    for pixel, position in zip([(40, 30), (440, 30), (440, 330), (40, 330)], positions, strict=True):
        editor.draw("Control point", [pixel], position)
    site = editor.saved()

    assert site.gates[0].name == HOSTILE
    assert np.allclose([site.gates[0].start, site.gates[0].end], [(100, 40), (100, 140)], atol=0.6)
    assert np.allclose(site.roads[0].polygon, SQUARE + np.array((180, 200)), atol=0.6)
    assert (site.car_parks[0].capacity, site.patches[0].state, len(site.zones + site.leave_out)) == (12, "full", 2)
    assert site.gsd == pytest.approx(44.5 / 400, rel=0.01)
    assert np.allclose(site.to_wgs84((240, 180)), (0.0002, -0.00015), atol=2e-6)

    assert main(["site", str(editor.file)]) == 0
    editor.open()
    expect(editor.page.locator("#shapes text", has_text=HOSTILE)).to_have_count(1)
    assert editor.saved().model_dump() == site.model_dump()


def test_marks_are_edited_while_zoomed_and_edits_undone(editor):
    editor.page.mouse.move(*editor.screen((200, 150)))
    editor.page.mouse.wheel(0, -200)
    editor.page.wait_for_function("() => view.unit < view.whole")
    editor.draw("Gate", [(150, 100), (250, 100)], "north")
    editor.drag((250, 100), (260, 180))
    editor.page.get_by_role("button", name="Turn round").click()
    editor.page.get_by_role("button", name="Delete").click()
    assert not editor.saved().gates
    editor.page.keyboard.press("Control+z")
    (gate,) = editor.saved().gates
    assert np.allclose([gate.start, gate.end], [(260, 180), (150, 100)], atol=0.6)


def test_a_faulty_mark_is_not_saved_and_work_survives_closing(editor):
    editor.draw("Zone", SQUARE[[0, 2, 1, 3]] + 100, "bow")
    editor.page.click("#download")
    expect(editor.page.locator("#status")).to_have_text("Not saved. bow: The outline crosses itself.")
    editor.page.on("dialog", lambda dialog: dialog.accept())
    editor.open()
    expect(editor.page.locator(".card .name")).to_have_text("bow")


def test_save_writes_to_the_chosen_file(editor):
    editor.page.evaluate("""() => { window.showSaveFilePicker = async ({ suggestedName }) => ({
        name: suggestedName,
        createWritable: async () => ({ write: async (text) => { window.written = text; }, close: async () => {} }),
    }); }""")
    editor.draw("Gate", [(100, 40), (100, 140)], "=1+1")
    editor.page.keyboard.press("Control+s")
    expect(editor.page.locator("#status")).to_have_text("Saved site.json")
    editor.file.write_text(editor.page.evaluate("window.written"), encoding="utf-8")
    assert load_site(editor.file).gates[0].name == "=1+1"
