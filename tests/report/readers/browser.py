"""The page in headless Chromium, at a phone's width. browser.js clicks through it."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

from common import AWKWARD_NAMES, CONTROLS, kjudge, skip, write_record

chromium = shutil.which("chromium") or shutil.which("google-chrome")
if chromium is None:
    skip("Chromium is not installed")

plain = [f"author-{number}" for number in range(1, 101)]
good = write_record("good.json", [*AWKWARD_NAMES, CONTROLS, *plain])
bad = write_record("bad.json", [AWKWARD_NAMES[0]], which=1)
record = json.loads(Path(good).read_text())
record["results"][-1]["weak"] = True
Path(good).write_text(json.dumps(record))
page = kjudge("leaderboard", good, bad, "--format", "html", "--title", AWKWARD_NAMES[1])

# A window cannot be as narrow as a phone, but a frame can.
steps = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
Path("page.html").write_text(f"{page}<script>{steps}</script>", encoding="utf-8")
Path("phone.html").write_text(
    "<meta charset=utf-8>"
    "<script>onmessage = ({data}) => (document.body.textContent = data)</script>"
    '<body><iframe src="page.html" width="360" height="700"></iframe>'
)
command = [chromium, "--headless", "--no-sandbox", "--disable-gpu", "--user-data-dir=profile"]
command += ["--disable-background-networking", "--allow-file-access-from-files"]
command += ["--virtual-time-budget=20000", "--dump-dom", Path("phone.html").resolve().as_uri()]
dom = subprocess.check_output(command, stderr=subprocess.DEVNULL, timeout=120).decode()
seen = json.loads(html.unescape(re.findall(r"<body>(.*)</body>", dom, re.DOTALL)[0]))

assert seen["errors"] == [], seen["errors"]
assert seen["title"] == AWKWARD_NAMES[1]
assert seen["page_sizes"] == [50, 50, 12], seen["page_sizes"]
assert set(seen["authors"]) == {*AWKWARD_NAMES, *plain, "a\\u0000\\u001b[2J\\u202e\uffff\nb"}
assert seen["found"] == ["author-10", "author-100"], seen["found"]
assert seen["found_reversed"] == ["author-100", "author-10"]
assert seen["weak_tiles"] == ["ACweak"], seen["weak_tiles"]
assert seen["chart_bars"] == 6
assert seen["failure"] == ["wrong answer", AWKWARD_NAMES[0]], seen["failure"]
assert seen["histogram_bars"] == 16
assert seen["overflows"] == [0, 0, 0, 0], seen["overflows"]
assert seen["foreign_elements"] == seen["requests"] == 0
assert len(set(seen["backgrounds"])) == 2
