"""The manual's links lead somewhere, and the tests that it cites exist."""

import re

from support.product import SOURCE

PAGES = [SOURCE / "README.md", *SOURCE.glob("docs/**/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_each_link_has_its_target():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if str(page.relative_to(SOURCE)) not in readme] == []


def test_each_cited_test_exists():
    code = "".join(file.read_text() for file in SOURCE.glob("tests/**/test_*.py"))
    cited = set(re.findall(r"`(test_\w+)`", (SOURCE / "tests/promises.md").read_text()))
    assert cited
    assert cited - set(re.findall(r"def (test_\w+)", code)) == set()
