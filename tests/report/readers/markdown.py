"""GitHub's own Markdown renderer finds our tables, and nothing but text in the names."""

import html
import re
import shutil
import subprocess

from common import AWKWARD_NAMES, CONTROLS, kjudge, skip, write_record

if shutil.which("cmark-gfm") is None:
    skip("cmark-gfm is not installed")

NAMES = [*AWKWARD_NAMES, CONTROLS, "1. item", "# title", "~~gone~~"]
OUR_TAGS = {"h3", "p", "ul", "li", "table", "thead", "tbody", "tr", "th", "td", "code", "strong"}
RENDERER = ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"]
good, bad = write_record("good.json", NAMES), write_record("bad.json", NAMES, which=1)

for arguments, status in [
    (["export", bad], 0),
    (["leaderboard", good], 0),
    (["compare", good, bad], 1),
]:
    text = kjudge(*arguments, "--format", "markdown", status=status)
    page = subprocess.check_output(RENDERER, input=text.encode()).decode()
    assert set(re.findall(r"</?([^ >]+)", page)) <= OUR_TAGS, page
    cells = {html.unescape(one) for one in re.findall(r"<td[^>]*>(?:<code>)?([^<]*)", page)}
    # A backslash cannot stand before a bar in a table, so a space is put between them.
    assert cells >= {name.replace("\\|", "\\ |") for name in AWKWARD_NAMES}, cells
    assert "\x1b" not in page
    outside_code = re.sub(r"<code>.*?</code>", "", page)
    assert not re.search(r"[@#$]|:\w+:", outside_code), outside_code
