"""The pages in headless Chromium, on a phone and on a desktop. browser.js clicks through them."""

import copy
import json
import re
import sys
from pathlib import Path

from common import AWKWARD_NAMES, CONTROLS, FIXTURE, ROOT, kjudge, skip, write_record

sys.path.insert(0, str(ROOT / "scripts"))
from headless_browser import CHROMIUM, headless_browser

if CHROMIUM is None:
    skip("Chromium is not installed")

PHONE, DESKTOP = 390, 1280
NAMES = [*AWKWARD_NAMES, CONTROLS, "a?b=c&author=%/#", "W" * 80]
MARKUP = "\"'><img src=x onerror=a()></script>"
STEPS = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
RECORD = json.loads(FIXTURE.read_text(encoding="utf-8"))
DATA = re.compile(r'(?<=type="application/json">).*?(?=</script>)', re.DOTALL)


def shown(name):
    return "a\\u0000\\u001b[2J\\u202e\uffff\nb" if name == CONTROLS else name


def entry(author, task="relu", time_us=50):
    """Accepted, with a baseline of 100 µs and a floor of 10 µs on each timed case."""
    result = copy.deepcopy(RECORD["results"][0]) | {"task": task}
    result["submission"].update(author=author, name=f"{author}.cu")
    timed = [case for case in result["cases"] if "time_us" in case]
    for one in [result, *timed]:
        one.update(speedup=100 / time_us, speedup_ci=[100 / time_us] * 2)
    for case in timed:
        case.update(time_us=time_us, baseline_us=100, floor_us=10, share_of_floor=10 / time_us)
        case.update(host_us=4, held=True)
    return result


def save(path, results, day=1):
    machine = RECORD["environment"] | {"device": "cuda"}
    changes = {
        "results": results,
        "environment": machine,
        "started_at": f"2026-03-0{day}T12:00:00Z",
    }
    Path(path).write_text(json.dumps(RECORD | changes))
    return path


def visit(page, width):
    Path("page.html").write_text(page, encoding="utf-8")
    browser.set_screen(width)
    browser.open(Path("page.html"))
    browser.evaluate(STEPS)


def expect(script, wanted):
    found = browser.evaluate(f"(async () => {{ {script} }})()")
    assert found == wanted, (script, found, wanted)


def check_view(view, where):
    assert view["foreign"] == view["requests"] == view["sideways"] == 0, (where, view)
    assert all(link.startswith("#") for link in view["links"]), (where, view)
    assert not re.search(r"undefined|NaN|\[object|Nothing has", view["text"]), (where, view)


def with_statement_and_copy(page):
    """Puts markup in every text of a statement and of a copy's flag."""
    data = json.loads(DATA.findall(page)[0])
    board = data["divisions"][0]["boards"][0]

    def marked(*fields):
        return {field: f"{field}{MARKUP}" for field in fields}

    board |= marked("title")
    board["entries"][0]["copy_of"] = marked("author", "submission") | {"similarity": 0.9}
    board["statement"] = marked("name", "title", "description", "formula", "bound") | {
        "tensors": [marked("name", "role", "shape", "dtype")],
        "conditions": [f"condition{MARKUP}"],
        "parameters": [f"parameter{MARKUP}"],
        "cases": [marked("id", "inputs") | {"edge_check": edge} for edge in (False, True)],
        "hidden_cases": 2,
        "references": [marked("name", "language", "text")],
        "starters": [marked("name", "language", "text")],
    }
    return DATA.sub(lambda _: json.dumps(data).replace("<", "\\u003c"), page, count=1)


def strangers_text_stays_text_in_every_view():
    failed = json.loads(Path(write_record("bad.json", [MARKUP], which=1)).read_text())["results"]
    apart = entry("apart", NAMES[0])
    del apart["cases"][0]
    first = save("first.json", [*(entry(name, name) for name in NAMES), *failed, apart])
    second = save("second.json", [entry(MARKUP, NAMES[0], 20)], day=2)
    page = kjudge("leaderboard", first, second, "--format", "html", "--title", NAMES[1])
    for width in (PHONE, DESKTOP):
        visit(with_statement_and_copy(page), width)
        expect("return document.title", NAMES[1])
        views = browser.evaluate("crawl()")
        for address, view in views.items():
            check_view(view, (width, address))
        entries = [view for address, view in views.items() if address.count("/") == 2]
        assert len(entries) == len(NAMES) + 3
        assert max(view["clicks"] for view in entries) == 2
    for kind in ("?author=", "?problem=", "?problems", "/"):
        text = "".join(view["text"] for address, view in views.items() if kind in address)
        assert all(shown(name) in text for name in NAMES), kind
    text = "".join(view["text"] for view in views.values())
    for field in (
        "title",
        "description",
        "formula",
        "bound",
        "shape",
        "parameter",
        "inputs",
        "text",
    ):
        assert f"{field}{MARKUP}" in text, field
    assert f"about 90% the same as submission{MARKUP} by author{MARKUP}" in text
    assert "2 hidden cases" in text


def long_standings_scroll_search_and_sort():
    results = [entry(f"author-{number}") for number in range(1, 261)]
    results[99]["weak"] = True
    visit(kjudge("leaderboard", save("many.json", results), "--format", "html"), PHONE)
    expect("return all('tbody tr').length", 250)
    expect(
        """scrollTo(0, 1e6);
        while (all('tbody tr').length < 260) await painted();
        return headingsInView()""",
        ["#", "Author", "Solved", "Speedup"],
    )
    found = ["author-10", *(f"author-10{digit}" for digit in range(10))]
    expect("search('Author-10'); button('Author').click(); return texts('td.fill')", found)
    expect("return texts('.tile.weak')", ["ACweak"])
    expect("button('Author').click(); return texts('td.fill')", found[::-1])
    expect(
        "await follow('author-10'); await after(() => history.back()); return texts('td.fill')",
        found[::-1],
    )
    expect("await go('#0?author=nobody'); return texts('.notice').length", 1)
    expect(
        """const paper = () => getComputedStyle(document.body).backgroundColor, before = paper();
        button('Theme').click();
        return paper() === before""",
        False,
    )


def a_problem_shows_its_history_and_an_entry_its_times():
    days = [
        save("1.json", [entry("a", time_us=80), *(entry("a", f"p{n}") for n in range(11))]),
        save("2.json", [entry("b", time_us=90)], day=2),
        save("3.json", [entry("c", time_us=40)], day=3),
    ]
    visit(kjudge("leaderboard", *days, "--format", "html"), DESKTOP)
    expect("return all('.strip').map((one) => one.children.length)", [12, 1, 1])
    expect("await follow('Problems'); search('RELU'); return texts('td.fill')", ["relu", "c"])
    expect(
        "await follow('relu'); return texts('details li')",
        ["80.00 µs by a, 2026-03-01 12:00 UTC", "40.00 µs by c, 2026-03-03 12:00 UTC"],
    )
    expect("return texts('.day')", ["1 Mar", "2 Mar", "3 Mar"])
    expect(
        "await follow('c.cu'); return [texts('.times')[0], texts('.case .note')[0]]",
        [
            "Baseline100.0 µsKernel40.00 µsFloor10.00 µsHost4.00 µs",
            "30.00 µs, or 75% of the kernel's time, is above the floor.",
        ],
    )
    expect(
        "return all('.times i').slice(0, 5).map((one) => one.style.width)",
        ["100%", "10%", "30%", "10%", "4%"],
    )
    expect("return all('.histogram')[0].querySelectorAll('i').length", 16)


def a_hidden_case_shows_only_its_verdict():
    secrets = ["3313", "7717", "4421.5", "8819.5", "SECRET"]
    results = [entry("a"), entry("b")]
    for result in results:
        hidden = copy.deepcopy(next(case for case in result["cases"] if "time_us" in case))
        hidden.update(id="3313x7717", hidden=True, shape=[3313, 7717], printed="SECRET")
        hidden.update(replay="kjudge SECRET", bandwidth_gb_s=4421.5, elements_per_s=8819.5)
        hidden["inputs"] = [{"name": "x", "shape": hidden["shape"], "dtype": "float32"}]
        result["cases"].append(hidden)
    for one in (result, hidden):
        one.update(verdict="wrong_answer", message="3313x7717: y[0] is SECRET")
    del result["speedup"], result["speedup_ci"]
    record = save("hidden.json", results)
    for command in (["compare", record, record], ["export", record], ["leaderboard", record]):
        page = kjudge(*command, "--format", "html")
        assert "hidden-1" in page, command
        assert not [secret for secret in secrets if secret in page], command
    visit(page, PHONE)
    expect(
        "await go('#0/0/0'); return texts('.case:last-child :is(h3, .times, .facts)')",
        ["hidden-1", ""],
    )


def a_contest_states_its_problems_on_opening_day():
    Path("none").mkdir()
    contest = ROOT / "examples/contest/home/contest.json"
    visit(kjudge("leaderboard", "none", "--contest", contest, "--format", "html"), PHONE)
    expect(
        "await go('#0?problem=elu_glu'); return texts('.description')",
        ["Split each row in two, and gate the second half by the first."],
    )


def kernelbenchs_rules_show_levels_and_a_board_shows_the_platform():
    Path("level1").mkdir()
    for number in range(1, 5):
        Path(f"level1/{number}_op.py").touch()
    results = [entry(MARKUP, time_us=40), entry("b", time_us=200)]
    for result in results:
        result["submission"]["name"] = "level_1_problem_1_sample_0_kernel.py"
        result.update(config="level1/1_op.py", config_sha256="1", baseline="tf32", wall_speedup=3)
        result["platform"] = {"name": MARKUP, "passes": False, "decides": False}
    record = save("samples.json", results)
    page = kjudge("leaderboard", record, "--rules", "kernelbench", "--format", "html")
    for width in (PHONE, DESKTOP):
        visit(page, width)
        for address, view in browser.evaluate("crawl()").items():
            check_view(view, (width, address))
    expect("await go('#0'); return texts('h2')", ["Level 1 (tf32 baseline)"])
    slower = ["b", "1", "1", "0.50×", "25.0%", *["0.0%"] * 5, "1", "100.0%"]
    expect("return texts('tbody tr:last-child td')", slower)
    expect("await go('#0/0'); return texts('td').filter((one) => one === 'fails').length", 2)
    expect("return texts('.facts.small dd').includes('tf32')", True)


def a_comparison_puts_the_worst_first():
    older = save("old.json", [entry("a", "quicker"), *(entry(name, name) for name in NAMES)])
    broken = json.loads(Path(write_record("bad.json", [MARKUP], which=1)).read_text())["results"]
    slower = [entry(name, name, 100) for name in NAMES[1:]]
    newer = save("new.json", [entry("a", "quicker", 25), *slower, broken[0] | {"task": NAMES[0]}])
    page = kjudge("compare", older, newer, "--format", "html", status=1)
    for width in (PHONE, DESKTOP):
        visit(page, width)
        view = browser.evaluate("inspect()")
        check_view(view, width)
        assert all(shown(name) in view["text"] for name in [*NAMES, f"New: {MARKUP}"])
    rows = (
        "return [...all('tbody')[0].rows].map((row) => row.innerText.trim().split(/\\s*\\t\\s*/))"
    )
    expect("return texts('.conclusion')", ["Regressed"])
    expect(f"{rows}[0].slice(0, 2)", [NAMES[0], "newly failing"])
    expect(f"{rows}.at(-1).slice(0, 4)", ["quicker", "faster", "faster", "0.500"])


with headless_browser() as browser:
    strangers_text_stays_text_in_every_view()
    long_standings_scroll_search_and_sort()
    a_problem_shows_its_history_and_an_entry_its_times()
    a_hidden_case_shows_only_its_verdict()
    a_contest_states_its_problems_on_opening_day()
    kernelbenchs_rules_show_levels_and_a_board_shows_the_platform()
    a_comparison_puts_the_worst_first()
    assert browser.errors == [], browser.errors
