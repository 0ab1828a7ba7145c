"""Headless Chromium, and a report as its reader sees it."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

FLAGS = (
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    "--window-size=1280,1000",
)  # fmt: skip


@contextmanager
def chromium():
    webdriver = pytest.importorskip("selenium.webdriver")
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    driver_path = shutil.which("chromedriver")
    if not (browser and driver_path):
        pytest.skip("needs chromium and chromedriver on PATH (Debian: chromium, chromium-driver)")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*FLAGS, *["--no-sandbox"] * is_root):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    # Given the driver's path, Selenium downloads nothing.
    with webdriver.Chrome(options, webdriver.ChromeService(driver_path)) as driver:
        yield driver


class Page:
    def __init__(self, driver, path):
        self.driver, self.address = driver, Path(path).resolve().as_uri()
        for log in ("browser", "performance"):
            driver.get_log(log)
        driver.get(self.address)

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        found = "[...document.querySelectorAll(arguments[0])]"
        return self.run(f"return {found}.map((element) => element.textContent)", selector)

    def slide(self, position):
        self.run(
            "arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))",
            self.find("#slider"),
            position,
        )

    def choose(self, selector, start):
        options = self.driver.find_elements("css selector", f"{selector} option")
        next(option for option in options if option.text.startswith(start)).click()

    def search(self, text):
        self.find("#search").clear()
        self.find("#search").send_keys(text)

    @property
    def alpha(self):
        return float(self.texts("#alpha")[0].replace(",", ""))

    @property
    def table(self):
        cells = zip(self.texts("#table td:first-child"), self.texts("#table td.value"))
        return {name: float(value.replace(",", "")) for name, value in cells}

    def chart(self, name, part):
        return self.run(f"return arguments[0].{part}", self.find(f"#{name}-chart"))

    def cursor_gap(self, name, point):
        """Pixels from a chart's cursor to where Plotly drew a point of its last curve."""
        return self.run(
            """const [chart, point] = arguments, {xaxis} = chart._fullLayout;
            const cursor = chart.parentElement.querySelector(".cursor").getBoundingClientRect();
            return Math.abs(cursor.left + cursor.width / 2 - chart.getBoundingClientRect().left
                            - xaxis._offset - xaxis.d2p(chart.data.at(-1).x[point]));""",
            self.find(f"#{name}-chart"),
            point,
        )

    def hover(self, trace, point):
        """Moves the pointer to a point of a curve, and gives the label's first line."""
        from selenium.webdriver import ActionChains
        from selenium.webdriver.support.wait import WebDriverWait

        x, y = self.run(
            """const [chart, trace, point] = arguments;
            chart.scrollIntoView({block: "center"});
            Plotly.Fx.unhover(chart);
            const {xaxis, yaxis} = chart._fullLayout, {x, y} = chart.data.at(trace);
            return [xaxis._offset + xaxis.d2p(x[point]) - chart.clientWidth / 2,
                    yaxis._offset + yaxis.d2p(y[point]) - chart.clientHeight / 2];""",
            chart := self.find("#values-chart"),
            trace,
            point,
        )
        ActionChains(self.driver, 0).move_to_element_with_offset(chart, x, y).perform()
        wait = WebDriverWait(self.driver, 10, poll_frequency=0.05)
        return wait.until(lambda _: self.texts(".hovertext tspan.line"))[0]

    def faults(self):
        """Console messages, and requests for anything but the page, since it was opened."""
        events = [
            json.loads(entry["message"])["message"] for entry in self.driver.get_log("performance")
        ]
        requests = [
            event["params"]["request"]["url"]
            for event in events
            if event["method"] == "Network.requestWillBeSent"
        ]
        assert self.address in requests, "requests are not being recorded"
        return [
            *(entry["message"] for entry in self.driver.get_log("browser")),
            *(url for url in requests if url != self.address and not url.startswith("data:")),
        ]
