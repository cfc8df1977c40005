"""Opens a report in headless Chromium, acts on it, and prints what it shows after each action.

Arguments: the page, then actions as JSON, such as ["click", "#kernel th:has-text('Count') button"].
"""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

SNAPSHOT = """() => ({
  title: document.querySelector("h1").textContent,
  tags: [...new Set([...document.querySelectorAll("main *")].map((node) => node.localName))],
  tooltip: document.querySelector("#tooltip:not([hidden])")?.innerText,
  overflows: document.documentElement.scrollWidth > innerWidth,
  sections: Object.fromEntries([...document.querySelectorAll("section")].map((section) => [
    section.id,
    {
      text: section.innerText,
      rows: [...section.querySelectorAll("tbody tr")].map((row) =>
        [...row.cells].map((cell) => cell.textContent)),
      boxes: [...section.querySelectorAll(".flame button")].map((box) =>
        [box.textContent, Math.round(parseFloat(box.style.width))]),
      bars: [...section.querySelectorAll(".bar span")].map((part) => parseFloat(part.style.width)),
      painted: [...section.querySelectorAll("canvas")].map((canvas) => {
        const pen = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        pen.drawImage(canvas, 0, 0);
        const pixels = pen.getImageData(0, 0, canvas.width, canvas.height).data;
        return new Set(new Uint32Array(pixels.buffer)).size > 4;
      }),
      drawn: [...section.querySelectorAll("path")]
        .filter((path) => path.getBBox().height > 0)
        .map((path) => path.getAttribute("class")),
    },
  ])),
})"""

# A canvas is painted once it has its size.
TWO_FRAMES = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1280, "height": 900}, offline=True)
    url = Path(sys.argv[1]).resolve().as_uri()
    problems = []
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda message: problems.append(message.text))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == url or problems.append(request.url))
    page.goto(url)
    page.evaluate(TWO_FRAMES)
    views = [] if problems else [page.evaluate(SNAPSHOT)]
    for action, selector, *values in map(json.loads, [] if problems else sys.argv[2:]):
        options = values.pop() if values and isinstance(values[-1], dict) else {}
        getattr(page.locator(selector).first, action)(*values, **options)
        views.append(page.evaluate(SNAPSHOT))
    browser.close()

print(json.dumps({"problems": problems, "views": views}))
