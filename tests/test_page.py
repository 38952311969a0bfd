"""The HTML page, in a real browser."""

import json
import os
import shutil

import pytest
from conftest import needs, run

webdriver = pytest.importorskip("selenium.webdriver")
pytestmark = needs("chromedriver")

MARKUP = '<img src=x onerror="document.title=1"></td><script>document.title=2</script>'
FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --disable-dev-shm-usage"


@pytest.fixture
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or shutil.which("chromium-browser")
    for flag in FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    driver = webdriver.Chrome(service=webdriver.chrome.service.Service(shutil.which("chromedriver")), options=options)
    yield driver
    driver.quit()


def test_the_page(browser, tmp_path):
    page = tmp_path / "page.html"
    text = "".join(f"{3**n} host{n}\n" for n in range(12)) + f"5 {MARKUP}\n"
    run("--pattern", "{size:size} {host}", "--by", "host", "--show", "sum(size)", "-w", page, stdin=text)
    browser.get(page.as_uri())

    def find(selector):
        return browser.find_elements("css selector", selector)

    def hosts():
        return [cell.text for cell in find("tbody tr:not([hidden]) td:first-child")]

    assert hosts()[0] == "host11" and MARKUP in hosts() and not find("img")
    assert browser.title == "moonsift top" and len(find("svg rect.s1")) == 10

    by_host, by_size = find("th button")
    by_size.send_keys(webdriver.Keys.ENTER)
    by_size.send_keys(webdriver.Keys.ENTER)
    assert hosts() == ["host0", "host1", MARKUP, *(f"host{n}" for n in range(2, 12))]
    by_host.click()
    assert hosts() == [MARKUP, *(f"host{n}" for n in range(12))]

    find("input[type=search]")[0].send_keys("HOST1")
    assert hosts() == ["host1", "host10", "host11"] and find("output")[0].text == "3 of 13 rows"

    browser.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride", {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    )
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360

    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
    assert [each["request"]["url"] for each in sent if each["documentURL"] == page.as_uri()] == [page.as_uri()]
