"""`assay report`, as headless Chromium shows it from plain files."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from bench_helpers import write
from explain_helpers import plant_slowdown
from record_helpers import HOSTILE, check_sine, define, findings, workload
from subject_helpers import ROOT

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]


# Opens each page in a frame of a phone's width, and reports what it shows.
INSPECTOR = """<!doctype html><body><script>
const look = (address) => new Promise((done) => {
  const frame = Object.assign(document.createElement("iframe"), {src: address, width: 390, height: 800});
  frame.onload = () => setTimeout(() => {
    const page = frame.contentDocument, all = (selector, top = page) => [...top.querySelectorAll(selector)];
    const points = all(".chart").flatMap((chart) => all(".point", chart).map((point) => {
      const [box, axes] = [point, chart.querySelector(".nsewdrag")].map((each) => each.getBoundingClientRect());
      return box.left >= axes.left && box.right <= axes.right && box.top >= axes.top && box.bottom <= axes.bottom;
    }));
    const due = all(".chart").filter((chart) => chart.offsetParent)
      .flatMap((chart) => JSON.parse(chart.dataset.figure));
    const seen = {
      text: page.body.innerText, title: page.title, markup: all("main img:not(.flame), main b b").length, points,
      due: due.flatMap((curve) => curve.x).length,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    };
    for (const box of all(".filters [name=q]")) {
      box.value = "a b";
      box.dispatchEvent(new Event("input", {bubbles: true}));
    }
    done({...seen, search: frame.contentWindow.location.search});
    frame.remove();
  }, 200);
  document.body.append(frame);
});
(async () => {
  const seen = [];
  for (const address of ADDRESSES) seen.push(await look(address));
  document.body.textContent = JSON.stringify(seen);
})();
</script>"""


def inspect(assay, *addresses):
    write(assay, "inspector.html", INSPECTOR.replace("ADDRESSES", json.dumps([f"assay-report/{x}" for x in addresses])))
    flags = [*FLAGS, "--disable-sync", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += ["--enable-logging=stderr", "--allow-file-access-from-files", "--virtual-time-budget=600000"]
    flags += [f"--user-data-dir={assay.folder / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    address = (assay.folder / "inspector.html").as_uri()
    process = subprocess.run(["chromium", *flags, "--dump-dom", address], capture_output=True, text=True, timeout=180)
    assert "Uncaught" not in process.stderr
    pages = json.loads(html.unescape(re.search("<body>(.*)</body>", process.stdout, re.DOTALL)[1]))
    for address, page in zip(addresses, pages, strict=True):
        assert page["overflow"] == 0, address
        assert page["points"] == [True] * page["due"], address
        assert not page["markup"], address
        assert page["title"] != "owned", address
    return pages


def text_of(assay, page):
    markup = (assay.folder / "assay-report" / page).read_text()
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


@needs_chromium
def test_names_stay_text_and_filters_live_in_the_address(assay):
    define(assay, lib="<b><b>lib 1 sin,slow", rival="rival 1 none")
    check_sine(assay, "lib")
    for seed in (1, 2):
        assay("bench", workload(assay, HOSTILE), "--on", "lib,rival", "--restarts", 3, "--seed", seed)
    assay("explain", "tiny.py", *plant_slowdown(assay.folder, "dispatch", 1), "--quick")
    wrong, slow = assay.json("faults")["faults"]
    assay("report")
    (entry,) = (assay.folder / "assay-report").glob("entry-*")
    addresses = "index.html", "speed.html", entry.name, f"fault-{slow['id']}.html", "faults.html?harm=silent"
    overview, speed, history, gap, filtered = inspect(assay, *addresses)
    assert HOSTILE in speed["text"]
    assert "<b><b>lib" in overview["text"]
    assert len(history["points"]) == 2
    assert "is dispatch" in history["text"]
    assert f"assay mended {slow['id']} --record assay-record" in gap["text"]
    assert wrong["id"] in filtered["text"]
    assert slow["id"] not in filtered["text"]
    assert filtered["search"] == "?q=a+b&harm=silent"


@needs_chromium
@pytest.mark.parametrize("record", ["record", "tests/released_record"])
def test_real_runs_fit_a_phone_with_every_point_inside_its_axes(assay, record):
    assert assay.json("report", "--record", ROOT / record)["problems"] == []
    site = assay.folder / "assay-report"
    names = {each.name for each in site.iterdir()} - {".assay-site"}
    links = re.compile('(?:href|src)="([^"#]+)"')
    assert {each for page in site.glob("*.html") for each in links.findall(page.read_text())} == names
    pages = ["speed.html?modes=all", "index.html", "faults.html?state=all", "ops.html", "coverage.html", "op-det.html"]
    for kind in ("library", "fault", "entry"):
        pages += [each.name for each in sorted(site.glob(f"{kind}-*.html"), key=lambda x: -x.stat().st_size)[:3]]
    assert len(inspect(assay, *pages)[0]["points"]) > 10


def test_a_faults_page_has_its_input_and_a_command_that_works_without_the_record(assay):
    define(assay, lib="lib 1 complex-sin")
    check_sine(assay, "lib")
    (fault,) = assay.json("faults")["faults"]
    assay("report")
    page = text_of(assay, f"fault-{fault['id']}.html")
    assert all(part in page for part in ("is complex128", "Got Right", "Fails Passes", "import numpy"))
    assert str(assay.folder) not in page
    file = f"fault-{fault['id']}.json"
    assert f"assay check {file} --on lib" in page
    assay("check", f"assay-report/{file}", "--on=lib", status=1)


def test_a_library_says_what_changed_and_an_op_shows_open_faults_and_passes(assay):
    def states_after(version, fault, ops="sin,exp"):
        define(assay, lib=f"lib {version} {fault}")
        assay("verify", "lib", "--op", ops, "--quick", status=None)
        assay("report")
        changes = re.search(r"(\d) new , (\d) regressed , (\d) fixed", text_of(assay, "library-lib.html"))
        sine = re.search("complex128 value (.*?) forward", text_of(assay, "op-sin.html"))
        return changes and changes.groups(), sine[1]

    right = "✓ ok 1 of 1 pass"
    assert states_after(1, "complex-sin") == (None, f"{right} ✗ fails 0 of 1 pass")
    # exp passed before, so its fault is a regression.
    assert states_after(2, "exp") == (("0", "1", "1"), f"{right} {right}")
    assert states_after(3, "exp,complex-sin")[0] == ("0", "1", "0")
    (sine,) = findings(assay, "--op=sin")
    write(assay, f"assay-record/notes/{sine['id']}.toml", 'assay_note = 1\nwaived = "Known"\n')
    assert states_after(3, "exp,complex-sin") == (("0", "0", "0"), f"{right} ○ waived 0 of 1 pass")
    # atan was never checked, so its fault is new.
    assert states_after(3, "exp,complex-sin,arctan", "sin,exp,atan")[0] == ("1", "0", "0")


def test_coverage_lists_what_was_not_checked(assay):
    define(assay, lib="lib 1 no-exp")
    assay("verify", "lib", "--op", "sin,exp", "--quick")
    assay("report")
    page = text_of(assay, "coverage.html")
    assert f"Never run: {len(assay.json('ops')['ops']) - 2} ops" in page
    assert "tebd/n10_chi32" in page
    assert "Unsupported: 1 ops exp" in page
    assert "No verdict on the gradient: 1 ops sin" in page


def test_a_folder_that_is_not_a_site_is_left_alone(assay):
    write(assay, "assay-report/index.html", "mine")
    assert "holds something other" in assay("report", "--record", ROOT / "tests/released_record", status=2).stderr
    assert (assay.folder / "assay-report" / "index.html").read_text() == "mine"
