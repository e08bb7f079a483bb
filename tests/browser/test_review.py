"""The report's review, in a real browser: from a run, through answers, to the next run."""

import csv
import json
import os
import random
import subprocess

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

HOSTILE = '</script><img src=x onerror="document.title=1"><!--'
CLASSES = ["<b>x</b>", "=1+1", 'café, "au lait"']


def train(folder, *flags):
    command = [os.environ["CANDOR_TRAIN"], "--features", "table.csv", "--label-column", "kind"]
    subprocess.run([*command, "--epochs", "2", "--out", "out", *flags], cwd=folder, check=True)


def write_table(folder, classes, seed=0):
    """The first nine rows have the next class's label."""
    draw = random.Random(seed)
    with open(folder / "table.csv", "w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["tag", "size", HOSTILE, "kind"])
        for row in range(30 * len(classes)):
            size = 10 * (row % len(classes)) + draw.random()
            table.writerow([f"T{row}", size, HOSTILE, classes[(row + (row < 9)) % len(classes)]])


def read_rows(file):
    with open(file, newline="", encoding="utf-8-sig") as lines:
        return list(csv.DictReader(lines))


class Page:
    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder

    def open(self):
        self.browser.get((self.folder / "out/report.html").as_uri())

    def text(self, name):
        return self.browser.find_element(By.ID, name).text

    def row(self):
        return int(self.text("title").split()[1].rstrip(","))

    def press(self, *keys):
        webdriver.ActionChains(self.browser).send_keys(*keys).perform()

    def choose(self, name, text):
        Select(self.browser.find_element(By.ID, name)).select_by_visible_text(text)

    def save(self):
        file = self.folder / "answers.csv"
        file.unlink(missing_ok=True)
        self.browser.find_element(By.ID, "save").click()
        WebDriverWait(self.browser, 60).until(lambda _: file.exists() and file.stat().st_size)
        return read_rows(file)


@pytest.fixture
def page(tmp_path):
    options = webdriver.ChromeOptions()
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1280,900"):
        options.add_argument(flag)
    # Neither the page nor the browser is to reach a network.
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.add_experimental_option("prefs", {"download.default_directory": str(tmp_path)})
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = Service(os.environ["CANDOR_CHROMEDRIVER"])
    with webdriver.Chrome(service=service, options=options) as browser:
        yield Page(browser, tmp_path)
        assert browser.get_log("browser") == []


def test_answers_last_over_a_reload_and_reach_the_next_run(page):
    write_table(page.folder, CLASSES)
    train(page.folder)
    order = [int(line["row"]) for line in read_rows(page.folder / "out/to_review.csv")]
    page.open()
    assert HOSTILE in page.text("cells") and f"T{order[0]}" in page.text("cells")
    assert page.text("cells").count("Neighbour") == 4
    assert page.browser.find_elements(By.TAG_NAME, "img") == []
    for row in order[:12]:
        assert page.row() == row
        page.press(str(row % 3 + 1))
    page.press(Keys.LEFT, Keys.BACKSPACE)

    page.browser.refresh()
    assert (page.text("count"), page.row()) == ("11 answered", order[11])
    saved = page.save()
    expected = {row: ["<b>x</b>", "'=1+1", CLASSES[2]][row % 3] for row in order[:11]}
    assert {int(line["row"]): line["label"] for line in saved} == expected

    train(page.folder, "--verified", "answers.csv")
    summary = json.loads((page.folder / "out/summary.json").read_text("utf-8"))
    assert summary["verified_rows"] == summary["sampled_rows"] == 11
    assert read_rows(page.folder / "out/verified.csv") == saved

    # The next file has both rounds.
    page.open()
    assert (page.text("count"), page.row()) == ("0 answered", order[11])
    page.press("g")
    assert len(page.save()) == 12

    write_table(page.folder, CLASSES, seed=1)
    for name in ("verified.csv", "to_review.csv"):
        (page.folder / "out" / name).unlink()
    train(page.folder)
    page.open()
    assert page.text("count") == "0 answered"


def test_the_storage_is_first_opened_when_the_page_has_loaded(page):
    write_table(page.folder, CLASSES)
    train(page.folder)
    watch = """const storage = Object.getOwnPropertyDescriptor(window, "localStorage");
    Object.defineProperty(window, "localStorage", {
      get() { window.firstOpened ??= document.readyState; return storage.get.call(window); },
    });"""
    page.browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": watch})
    page.open()
    assert page.browser.execute_script("return window.firstOpened") == "complete"


def test_filters_and_more_classes_than_keys(page):
    classes = [f"class {letter}" for letter in "abcdefghijkl"]
    write_table(page.folder, classes)
    train(page.folder)
    page.open()
    page.choose("list", "Top suspects")
    page.choose("verdict-filter", "wrong")
    assert page.text("title").endswith("1 of 9")
    page.choose("class-filter", "class a")
    assert page.text("title") == "No row fits these filters."
    page.press("1")
    page.choose("class-filter", "class c")
    assert page.text("title") == "Row 1, 1 of 1"
    page.press("s")
    page.choose("class-filter", "class d")
    page.press("/", "class l", Keys.ENTER)
    assert [list(line.values()) for line in page.save()] == [
        ["1", "class b", "class c", "T1"],
        ["2", "class l", "class d", "T2"],
    ]


def test_a_class_that_is_a_digit_has_its_own_key(page):
    write_table(page.folder, ["0", "1", "7"])
    train(page.folder)
    page.open()
    page.press("2", "7", "0")
    assert sorted(line["label"] for line in page.save()) == ["0", "7"]
