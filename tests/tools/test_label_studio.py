"""Passages go to a real Label Studio, are worked on there in a browser, and come back."""

import pytest
from playwright.sync_api import expect

import entaudit
from entaudit import Verdict
from tests.tools.label_studio import EMAIL, PASSWORD, label_studio
from tests.tools.output import audit_of_output, place

pytestmark = pytest.mark.slow

HIGHLIGHTED = {
    "astral": ["Fever", "𝛃-renal failure", "failure"],
    "lines": ["gout", "dry", "cough"],
    "gap": ["Breast and ovarian cancer", "ovarian cancer", "rash"],
    "none": [],
}
# The middle of the left and of the right edge of some words in the passage.
EDGES = """(passage, words) => {
    const walker = document.createTreeWalker(passage, NodeFilter.SHOW_TEXT);
    while (!walker.nextNode().data.includes(words));
    const range = new Range(), start = walker.currentNode.data.indexOf(words);
    range.setStart(walker.currentNode, start);
    range.setEnd(walker.currentNode, start + words.length);
    const box = range.getBoundingClientRect();
    return [box.left + 1, box.right - 1, box.top + box.height / 2];
}"""


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    with label_studio(tmp_path_factory.mktemp("label-studio")) as client:
        yield client


@pytest.fixture(scope="module")
def page(browser, studio):
    def leaves_the_machine(url):  # For its tips, the server would ask GitHub.
        return not url.startswith(str(studio.base_url)) or "/heidi-tips" in url

    with browser.new_context(base_url=str(studio.base_url), service_workers="block") as context:
        context.set_default_timeout(120_000)
        context.route(leaves_the_machine, lambda route: route.abort())
        page = context.new_page()
        page.goto("/user/login/")
        page.fill("#email", EMAIL)
        page.fill("#password", PASSWORD)
        page.click("button[type=submit]")
        page.wait_for_url(lambda url: "login" not in url)
        yield page


class Project:
    """A project that is set up as the docs say, from the two files that `next` writes."""

    def __init__(self, studio, page, audit):
        self.studio, self.page, self.folder = studio, page, audit.folder.parent
        audit.write_next(self.folder / "next.json", annotator="Ana")
        xml = (self.folder / "next.label-studio.xml").read_text(encoding="utf-8")
        made = studio.post("/api/projects/", json={"title": "An audit", "label_config": xml})
        self.id = made.raise_for_status().json()["id"]
        upload = {"file": ("next.json", (self.folder / "next.json").read_bytes())}
        studio.post(f"/api/projects/{self.id}/import", files=upload).raise_for_status()
        self.submit_button = page.get_by_test_id("bottombar-submit-button")

    def open(self, document):
        self.page.goto(f"/projects/{self.id}/data")
        self.page.locator(".lsf-table-row").get_by_text(document, exact=True).click()
        self.submit_button.wait_for()

    def pick(self, words):
        self.page.locator(".lsf-outliner-item").get_by_text(words, exact=True).click()

    def mark(self, words, label):
        self.page.locator(".lsf-label").get_by_text(label).click()
        passage = self.page.locator(".lsf-htx-richtext", has=self.page.locator(".htx-highlight"))
        left, right, middle = passage.evaluate(EDGES, words)
        self.page.mouse.move(left, middle)
        self.page.mouse.down()
        self.page.mouse.move(right, middle, steps=5)
        self.page.mouse.up()
        self.page.locator(".htx-highlight", has_text=words).wait_for()

    def submit(self):
        with self.page.expect_response(lambda response: "/annotations" in response.url):
            self.submit_button.click()

    def export(self, kind="JSON"):
        exported = self.studio.get(f"/api/projects/{self.id}/export", params={"exportType": kind})
        (path := self.folder / f"{kind}.json").write_bytes(exported.raise_for_status().content)
        return path


@pytest.mark.parametrize("concepts", [True, False], ids=["links", "tags"])
def test_mentions_are_shown_and_come_back_all_correct(studio, page, tmp_path, concepts):
    with audit_of_output(tmp_path, concepts) as audit:
        project = Project(studio, page, audit)
        for document, highlighted in HIGHLIGHTED.items():
            project.open(document)
            expect(page.locator(".htx-highlight")).to_have_text(highlighted)
            if concepts and document == "astral":
                expect(page.locator(".lsf-main-view")).to_contain_text("Fever → pyrexia (D:2)")
            project.submit()
        assert audit.import_verdicts(project.export()).added == 4
        assert [entry.verdict for _, entry in audit.verdicts()] == [Verdict.CORRECT] * 4
        status = audit.status()
        assert (status.done, status.precision.estimate, status.recall.estimate) == (True, 1, 1)


def test_edits_come_back_as_they_were_meant(studio, page, tmp_path):
    with audit_of_output(tmp_path) as audit:
        project = Project(studio, page, audit)
        project.open("astral")
        project.pick("Fever")
        page.get_by_placeholder("The right concept").fill("D:9")
        page.get_by_placeholder("The right concept").press("Enter")
        project.pick("𝛃-renal failure")
        page.get_by_role("checkbox", name="too general").check()
        project.pick("failure")
        page.get_by_label("Delete selected region").click()
        project.mark("aspirin", "Drug")
        project.submit()
        project.open("lines")
        project.pick("gout")
        page.locator(".lsf-label").get_by_text("Drug").click()
        page.keyboard.press("Escape")
        project.mark("today", "Disease")
        project.submit()

        with pytest.raises(entaudit.InputError, match="Export as JSON"):
            audit.import_verdicts(project.export("JSON_MIN"))
        assert audit.import_verdicts(project.export()).added == 2
        found = {
            passage.doc_id: [
                (m.spans[0], m.label, m.given is not None, m.verdict, m.replacement)
                for m in entry.mentions
            ]
            for passage, entry in audit.verdicts("Ana")
        }
    assert found == {
        "astral": [
            (place("astral", "Fever"), "Disease", True, Verdict.WRONG, "D:9"),
            (place("astral", "𝛃-renal failure"), "Disease", True, Verdict.TOO_GENERAL, ""),
            (place("astral", "aspirin"), "Drug", False, Verdict.CORRECT, ""),
        ],
        "lines": [
            (place("lines", "today"), "Disease", False, Verdict.CORRECT, ""),
            (place("lines", "gout"), "Drug", True, Verdict.CORRECT, ""),
            (place("lines", "dry\ncough"), "Sign & <symptom>", True, Verdict.CORRECT, ""),
        ],
    }
