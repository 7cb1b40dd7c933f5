"""The page that `--report` writes, as a real browser shows it."""

import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PHONE, DESKTOP = 360, 1280
HOSTILE_NAME = "<script>parent.ran.push('name')</script>"
HOSTILE_VALUES = [
    "<img src=x onerror=parent.ran.push('image')>",
    "</td></table><script>parent.ran.push('cell')</script>",
    "<svg onload=parent.ran.push('drawing')>",
]

# The report forbids scripts, so a page around it measures it, in a frame of each width.
HARNESS = """<!doctype html>
<meta charset="utf-8">
<pre id="findings"></pre>
<script>
var ran = [];

function measure(frame) {
  const page = frame.contentDocument, root = page.documentElement;
  const spills = element => element.scrollWidth > element.clientWidth;
  return {
    width: frame.contentWindow.innerWidth,
    text: page.body.innerText,
    tags: [...page.querySelectorAll("*")].map(element => element.localName),
    pictures: [...page.querySelectorAll("figure img")].map(image => ({
      decoded: [image.naturalWidth, image.naturalHeight],
      shown: [image.width, image.height],
    })),
    overflowing: [root, ...page.querySelectorAll("section, figure")]
      .filter(spills).map(element => element.localName),
  };
}

// This fires once the frames and their pictures have loaded, or failed to.
onload = () => {
  const views = [...document.querySelectorAll("iframe")].map(measure);
  document.getElementById("findings").textContent = JSON.stringify({ran, views});
};
</script>
"""


@pytest.fixture
def chromium():
    program = shutil.which("chromium")
    if program is None:
        if os.environ.get("CKMEANS_REQUIRE_BROWSER") == "1":
            pytest.fail("CKMEANS_REQUIRE_BROWSER is 1, but Chromium is not installed.")
        pytest.skip("Chromium is not installed.")
    return program


def browse(chromium, page):
    """Open a page of the current folder. Return the scripts that ran, and a view per width."""
    frames = [f'<iframe src="{page}" width="{w}" height="800"></iframe>' for w in (PHONE, DESKTOP)]
    harness = Path("harness.html").resolve()
    harness.write_text(HARNESS + "".join(frames), encoding="utf-8")
    command = [
        chromium,
        "--headless",
        "--no-sandbox",  # the sandbox cannot start as root, which CI is
        "--disable-dev-shm-usage",  # a container has little shared memory
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",  # only local files
        "--allow-file-access-from-files",
        f"--user-data-dir={harness.with_name('profile')}",
        "--dump-dom",
        harness.as_uri(),
    ]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    found = re.search(r'<pre id="findings">(.+?)</pre>', done.stdout, re.DOTALL)
    assert found, done.stderr
    findings = json.loads(html.unescape(found[1]))
    assert [view["width"] for view in findings["views"]] == [PHONE, DESKTOP]
    return findings["ran"], findings["views"]


def write_report(shell, table, *options):
    table.to_csv("staff.csv", index=False)
    shell.ok("fit", "staff.csv", "--report", "report.html", *options)


def test_every_picture_shows_and_nothing_overflows_sideways(chromium, shell, staff):
    staff = staff.rename(columns={"salaire": "salaire_mensuel_brut_" * 4})  # nowhere to break
    write_report(shell, staff, "-k", "2-4", "--or", "ou")
    _, views = browse(chromium, "report.html")
    for view in views:
        assert len(view["pictures"]) == 5  # profile, scatter, modes, weights and scores
        for picture in view["pictures"]:
            assert min(picture["decoded"]) > 0 and min(picture["shown"]) > 0, view["width"]
        assert view["overflowing"] == [], view["width"]


def test_the_page_opens_with_the_answer_and_lists_the_outliers(chromium, shell, staff, groups):
    staff.loc[7, "salaire"] = 987654.5
    table = staff.assign(id=range(60), churn=[HOSTILE_VALUES[group % 2] for group in groups])
    write_report(shell, table, "--profile", "churn")
    ran, views = browse(chromium, "report.html")
    assert ran == []
    for view in views:
        opening, rest = view["text"].split("What sets each cluster apart")
        assert "fall into 3 clusters. The clusters stand apart. All are stable." in opening
        for words in "Left out 'id'", "Pulled in far cells", "Flagged 1 outlier", "'churn'":
            assert words in opening
        assert rest.count("This rule covers") == rest.count(f"churn: {HOSTILE_VALUES[1]}") == 3
        assert re.search(r"\n9\t\d\tsalaire\t987654.5\t", rest)  # the header is row 1
        assert view["overflowing"] == [], view["width"]


@pytest.mark.parametrize("algorithm", ["mixture", "kmodes", "belief"])
@pytest.mark.parametrize("columns", ["âge", "ville", "âge,ville,métier"])
@pytest.mark.parametrize("k", [1, 2])
def test_few_columns_and_few_clusters_make_a_page(shell, staff, algorithm, columns, k):
    write_report(shell, staff, "-k", k, "--columns", columns, "--algorithm", algorithm)
    assert Path("report.html").read_text("utf-8").count("<figure>") >= 2


@pytest.mark.parametrize("policy", ["kept", "removed"])
def test_hostile_names_and_categories_show_as_text_and_run_nothing(
    chromium, shell, staff, groups, policy
):
    staff[HOSTILE_NAME] = [HOSTILE_VALUES[group] for group in groups]
    write_report(shell, staff.drop(columns=["ville", "métier"]), "-k", 3)
    if policy == "removed":
        # The content security policy would hide a failure to escape, so try without it too.
        report = Path("report.html")
        page, n_policies = re.subn(
            r'<meta http-equiv="Content-Security-Policy"[^>]*>', "", report.read_text("utf-8")
        )
        assert n_policies == 1
        report.write_text(page, "utf-8")
    ran, views = browse(chromium, "report.html")
    assert ran == []
    for view in views:
        for text in [HOSTILE_NAME, *HOSTILE_VALUES]:
            assert text in view["text"]
        assert not {"script", "svg"} & set(view["tags"])
        assert view["tags"].count("img") == len(view["pictures"]) > 0
        # Markup left unescaped inside a picture would stop it decoding.
        assert all(min(picture["decoded"]) > 0 for picture in view["pictures"])
        assert view["overflowing"] == [], view["width"]
