"""Chromium, and the HTML pages as a person sees them there."""
import os

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.keys import Keys

DESKTOP = (1280, 900)

# The page draws in slices, and Back takes effect a moment after it is asked for.
SETTLE = """
const done = arguments[0];
const isBusy = () => document.querySelector("#loading, #kernels[aria-busy=true]");
const poll = () => (isBusy() ? setTimeout(poll, 5) : done());
setTimeout(poll, 0);
"""


def start_chromium(chromium, chromedriver):
    options = webdriver.ChromeOptions()
    options.binary_location = str(chromium)
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "disable-dev-shm-usage", "disable-smooth-scrolling",
                 *(["no-sandbox"] if os.geteuid() == 0 else [])):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    return webdriver.Chrome(service=Service(str(chromedriver)), options=options)


class Page:
    """Each action returns when the page has finished drawing."""

    def __init__(self, driver):
        self.driver = driver

    def script(self, text, *arguments):
        return self.driver.execute_script(text, *arguments)

    def settle(self):
        self.driver.execute_async_script(SETTLE)

    def wait_until(self, condition):
        """For what follows an event of the browser's own. It fails after the driver's time limit for scripts."""
        self.driver.execute_async_script(
            f"const poll = () => (({condition}) ? arguments[0]() : setTimeout(poll, 5)); poll();")
        self.settle()

    def visit(self, address):
        self.driver.get(address)
        # Chromium drops input that comes before a page's first frame is on the screen.
        self.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]));")
        self.settle()

    def follow_link(self, address):
        """As from another site."""
        self.driver.get("about:blank")
        self.visit(address)

    def reload(self):
        self.driver.refresh()
        self.settle()

    def back(self):
        self.driver.back()
        self.settle()

    def resize(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def prefer(self, scheme):
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        """Of the elements that are displayed."""
        return self.script("return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
                           ".map(e => e.textContent.trim())", selector)

    def names(self):
        return self.texts("#kernels .entry .name")

    def column(self, heading):
        return self.texts(f"#kernels td[data-label='{heading}']")

    def is_in_view(self, selector):
        """Whether all of the element is in the window, and nothing covers its middle."""
        return self.script("""
            const element = document.querySelector(arguments[0]), box = element.getBoundingClientRect();
            return box.left >= 0 && box.top >= 0 && box.right <= innerWidth && box.bottom <= innerHeight &&
                element.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
        """, selector)

    def click(self, text, within="#kernels"):
        """Clicks the first button, link or fold with that text."""
        target = self.script("""
            const found = [...document.querySelectorAll(`${arguments[1]} :is(button, a, summary)`)]
                .find(e => e.textContent === arguments[0] && e.checkVisibility());
            found?.scrollIntoView({block: "center"});
            return found;
        """, text, within)
        assert target, f"nothing in {within} says {text!r}"
        target.click()
        self.settle()

    def double_click(self, selector):
        """With the pause of a person, in which the page has drawn what the first click did."""
        x, y = self.script("""
            const element = document.querySelector(arguments[0]);
            element.scrollIntoView({block: "center"});
            const box = element.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];
        """, selector)
        for count in (1, 2):
            for event in ("mousePressed", "mouseReleased"):
                self.driver.execute_cdp_cmd("Input.dispatchMouseEvent",
                                            {"type": event, "x": x, "y": y, "button": "left", "clickCount": count})
            self.settle()

    def pointer(self):
        return ActionChains(self.driver, duration=0)

    def choose(self, menu, text):
        self.driver.find_element("xpath", f"//select[@id='{menu}']/option[.='{text}']").click()
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)
            self.settle()

    def search(self, text):
        """Pastes `text` over what the search box holds, and returns the names that are found."""
        self.script("const box = document.querySelector('#filter'); box.focus(); box.select();"
                    "document.execCommand(arguments[0] ? 'insertText' : 'delete', false, arguments[0]);", text)
        self.settle()
        return self.names()

    def tab_to(self, text):
        """Presses Tab until the focus is on something that starts with `text`."""
        for _ in range(30):
            self.press(Keys.TAB)
            if self.focused().startswith(text):
                return
        raise AssertionError(f"the keyboard does not reach {text!r}")

    def focused(self):
        return self.driver.switch_to.active_element.text

    def open_kernel(self):
        """The title of the kernel's page, or None if none is open."""
        return next(iter(self.texts("#detail[open] #detail-name")), None)
