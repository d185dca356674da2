"""The HTML report, in headless Chromium. Every page must load without an error and without a request."""

import os
import random
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

CART = "model.yaml --command 'python adapter.py' --cover transitions,boundaries --max-steps 6"
HOSTILE = [
    "</script><img src=x onerror=alert(1)>",
    "<!--<script>\"'&amp;",
    "__proto__",
    "${alert(1)}\u202e",
    "漢" * 300,
]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, project):
    context, faults = browser.new_context(viewport={"width": 1280, "height": 800}), []

    def visit(place=""):
        page = context.new_page()
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
        page.goto(f"{(project.folder / 'report.html').as_uri()}#{place}")
        return page

    yield visit
    context.close()
    assert faults == []


@pytest.fixture
def faulty_cart(project):
    project.succeed("traipse init")
    project.change("cart.py", "> CAPACITY", ">= CAPACITY")
    return project


def cells(page, text):
    return [cell.strip() for cell in page.locator("tr", has_text=text).last.locator("td").all_inner_texts()]


def each_tab(page):
    for tab in page.locator("nav a").all():
        tab.click()
        expect(tab).to_have_attribute("aria-current", "page")
        yield tab.get_attribute("href")


def test_a_failure_shows_on_the_diagram_and_beside_what_was_expected(faulty_cart, visit):
    faulty_cart.run(f"{CART} --report report.html")
    page = visit()
    expect(page.locator(".picture .label.failed")).to_have_text(re.compile("add / added.*✕", re.DOTALL))
    expect(page.locator(".picture .label.covered .sign")).to_have_text(["✓"] * 6)
    page = visit("failures")
    assert cells(page, "output") == ["output", "added", "✕ full"]
    page.get_by_text("Step through it").click()
    expect(page.locator(".variables .changed", has_text="items")).to_have_text("items 5 → 10")
    page = visit("requirements")
    assert "failed" in cells(page, "CART-1")[1] and "✕" in cells(page, "CART-1")[4:]
    assert "covered" in cells(page, "PAY-1")[1]
    assert "0ms to 2s" in cells(visit("times"), "accept")


def test_shards_merge(faulty_cart, visit):
    for shard in (1, 2):
        faulty_cart.call(f"traipse run {CART} --shard {shard}/2 -o {shard}.json")
    faulty_cart.succeed("traipse report model.yaml 1.json 2.json -o report.html")
    page = visit()
    expect(page.locator("header .badge")).to_have_text(["✕1 failure"])
    expect(page.locator(".tiles")).to_contain_text("in 2 shards")


def test_the_keyboard_steps_through_a_test(project, visit):
    project.copy("models")
    suite = project.succeed("traipse generate account.yaml --format json --report report.html")
    page = visit()
    expect(page.locator(".picture .label.infeasible")).to_have_text(re.compile("overdrawn.*⊘", re.DOTALL))
    for key in ["Tab", "Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".steps")).to_be_visible()
    for transition in re.findall(r'"transition":"(\w+)"', suite):
        page.keyboard.press("ArrowRight")
        assert page.locator(".picture .label.here title").text_content().startswith(f"{transition}:")
    expect(page.locator(".facts")).to_contain_text("Model time15min")
    page.keyboard.press("Home")
    expect(page.locator(".picture .node.here text")).to_have_text("locked")


def test_a_violation_has_a_timeline(project, visit):
    project.copy("logs")
    project.call("traipse monitor shop.log --mapping shop.mapping --invariants shop.invariants --report report.html")
    violation = visit().locator(".violation").first
    expect(violation.locator("tbody tr")).to_contain_text(["POST /orders / 201", "+8s"])
    expect(violation.locator(".bound")).to_contain_text("8s, allowed 0ms to 5s")


def test_survivors_and_a_search_are_shown(project, visit):
    project.succeed("traipse init")
    project.succeed("traipse generate model.yaml -o suite.json")
    project.succeed("traipse mutate model.yaml --suite suite.json --report report.html")
    expect(visit().locator(".picture .label.survived").first).to_contain_text("▲")
    expect(visit("mutants").locator(".card", has_text="Survivors")).to_contain_text("items + quantity")
    project.copy("models")
    rules = project.succeed("traipse invariants evolve passive.yaml --generations 3 --size 4 --report report.html")
    page = visit()
    expect(page.locator(".plot")).to_have_count(2)
    shown = page.locator(".headless td").all_inner_texts()
    assert shown and all(invariant in rules for invariant in shown)
    page.get_by_label("Point of the front").press("Home")
    expect(page.locator(".headless td")).to_have_count(1)


def test_light_and_dark(project, visit):
    project.copy("models")
    project.succeed("traipse report breaker.yaml -o report.html")
    page = visit()

    def is_dark():
        return int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_label("Switch between light and dark").click()
    assert not is_dark()


def test_hostile_names_stay_text_and_inside_the_page(project, visit):
    transitions = [
        {"id": name, "from": name, "to": to, "output": name, "takes": "0..9", "requirements": [name]}
        for name, to in zip(HOSTILE, HOSTILE[1:] + HOSTILE[:1])
    ]
    project.write("m.json", {"name": HOSTILE[0], "initial": HOSTILE[0], "transitions": transitions})
    project.write(
        "adapter.py",
        "import json, sys\n"
        "for line in sys.stdin.buffer:\n"
        "    name = json.loads(line).get('input', '')\n"
        f"    print(json.dumps({{'output': name[:99], 'took': 1, 'note': {HOSTILE[0]!r}}}), flush=True)\n",
    )
    project.call("traipse run m.json --command 'python adapter.py' --log log.jsonl -o run.json")
    project.call("traipse monitor log.jsonl --model m.json -e '? -> ok' -o log.json")
    project.succeed("traipse report m.json run.json log.json -o report.html")
    page = visit()
    assert page.title().startswith(HOSTILE[0])
    for width in (1280, 400):
        page.set_viewport_size({"width": width, "height": 800})
        for tab in each_tab(page):
            assert page.locator("img").count() == 0 and page.locator("script").count() == 2
            assert page.evaluate("document.documentElement.scrollWidth") <= width, tab
            assert "__proto__" in page.locator("main").text_content(), tab
    assert page.locator("nav a").count() == 7


def test_a_large_model_and_a_million_steps_stay_small_on_the_page(project, visit):
    pick = random.Random(0).randrange
    ends = [(state, (state + 1) % 310 if edge == 0 else pick(310)) for state in range(310) for edge in range(5)]
    transitions = [{"id": f"e{number}", "from": f"s{a}", "to": f"s{b}"} for number, (a, b) in enumerate(ends)]
    project.write("m.json", {"initial": "s0", "transitions": transitions})
    suite = project.succeed("traipse generate m.json -k 5 --reset-cost 1000 --report report.html")
    steps, transition, state = suite.split("\n\n")[0].splitlines()[-1].split()
    assert len(transitions) == 1550 and int(steps) > 1_000_000
    assert (project.folder / "report.html").stat().st_size < 10_000_000
    page = visit()
    page.get_by_label("Find a state").fill("s123")
    expect(page.locator(".centre")).to_have_text("s123")
    expect(page.locator(".around .out li")).to_have_count(5)
    for tab in each_tab(page):
        assert page.locator("*").count() < 2000, tab
    page = visit("tests")
    page.keyboard.press("End")
    expect(page.get_by_label("Go to step")).to_have_value(steps)
    expect(page.locator(".centre")).to_have_text(state)
    expect(page.locator(".around .here a").first).to_have_text(f"✓{transition}")
