"""`assay report`, as headless Chromium shows it from plain files."""

import html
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


def rendered(assay, page):
    """The page after its scripts have run, without the charts' data."""
    flags = [*FLAGS, "--disable-sync", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += ["--enable-logging=stderr"]
    flags += [f"--user-data-dir={assay.folder / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    address = (assay.folder / "assay-report" / page).as_uri()
    process = subprocess.run(["chromium", *flags, "--dump-dom", address], capture_output=True, text=True, timeout=120)
    assert "Uncaught" not in process.stderr
    return re.sub(r'data-figure="[^"]*"', "", process.stdout)


def text_of(markup):
    return html.unescape(re.sub("<[^>]*>", " ", markup))


@needs_chromium
def test_charts_are_drawn_and_names_stay_text(assay):
    define(assay, lib="<b>lib</b> 1 sin,slow", rival="rival 1 none")
    check_sine(assay, "lib")
    for seed in (1, 2):
        assay("bench", workload(assay, HOSTILE), "--on", "lib,rival", "--restarts", 3, "--seed", seed)
    assay("explain", "tiny.py", *plant_slowdown(assay.folder, "dispatch", 1), "--quick")
    assay("report")
    wrong, slow = findings(assay)
    (entry,) = (assay.folder / "assay-report").glob("entry-*")
    names = ["index.html", "speed.html", "causes.html", entry.name, f"finding-{slow['id']}.html"]
    overview, sizes, causes, history, finding = pages = [rendered(assay, name) for name in names]
    assert not any("<img" in page or "<b>lib" in page or "<title>owned" in page for page in pages)
    assert HOSTILE in text_of(overview)
    assert f'href="finding-{wrong["id"]}.html">sin<' in overview
    assert "<b>lib</b> / rival" in text_of(sizes)
    assert (sizes.count('class="point"'), history.count('class="point"'), causes.count('class="point"')) == (1, 2, 12)
    assert f"assay repro {slow['id']} --record assay-record" in text_of(finding)


def test_coverage_lists_what_was_not_checked(assay):
    define(assay, lib="lib 1 no-exp")
    assay("verify", "lib", "--op", "sin,exp", "--quick")
    assay("report")
    page = (assay.folder / "assay-report" / "coverage.html").read_text()
    rows = {
        cells[0]: cells[2].split(", ") for row in page.split("<tr>") if (cells := re.findall("<td>(.*?)</td>", row))
    }
    assert rows["Unsupported"] == ["exp"]
    assert set(rows["Never run"]) == {op["name"] for op in assay.json("ops")["ops"]} - {"sin", "exp"}
    assert rows["Others with no verdict on vjp"] == ["sin"]
    assert "tebd/n10_chi32" in rows["Any"]


def test_every_link_of_the_projects_own_site_is_to_a_file_in_it(assay):
    assert assay.json("report", "--record", ROOT / "record")["problems"] == []
    site = assay.folder / "assay-report"
    targets = {each for page in site.glob("*.html") for each in re.findall('(?:href|src)="(.*?)"', page.read_text())}
    assert targets == {each.name for each in site.iterdir()} - {".assay-site"}


def test_a_folder_that_is_not_a_site_is_left_alone(assay):
    write(assay, "assay-report/index.html", "mine")
    assert "holds something other" in assay("report", "--record", ROOT / "record", status=2).stderr
    assert (assay.folder / "assay-report" / "index.html").read_text() == "mine"
