"""The pages of wr-report, in a real browser."""

import json
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from counting import compiled
from harness import DEMO, ROOT, document, needs_plain_layer, run
from running import server

pytestmark = needs_plain_layer

SMALL_DEMO = [DEMO, "--frames", 6, "--size", "64x64"]
HOSTILE = "</script><img src=x onerror=alert(1)>&amp;\"'"
ROWS = ".open-table > .scroll > table > tbody:not(.total)"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    # The browser's own background traffic is no part of the test, so no name may resolve.
    for flag in ("--headless", "--no-sandbox", "--disable-gpu", "--window-size=1200,900",
                 "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                 f"--user-data-dir={tmp_path_factory.mktemp('profile')}"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def show(browser, tmp_path):
    """Writes a page and opens it. Afterwards the browser must have logged nothing, and fetched nothing else."""
    page = tmp_path / "page.html"

    def open_page(*args, status=0):
        run("wr-report", *args, "-o", page, "--force", status=status)
        browser.get("about:blank")
        browser.get_log("performance")
        browser.get(page.as_uri())
        return page.read_text()

    yield open_page
    assert browser.get_log("browser") == []
    events = (json.loads(entry["message"])["message"] for entry in browser.get_log("performance"))
    asked = {event["params"]["request"]["url"] for event in events if event["method"] == "Network.requestWillBeSent"}
    assert asked - {"data:,"} == {page.as_uri()}


@pytest.fixture(scope="module")
def demo(capture):
    return capture([*SMALL_DEMO, "--slower", "0.00"], validate=False)


def find(browser, selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def names(browser):
    return [cell.text for cell in find(browser, f"{ROWS}:not([hidden]) > tr:first-child > th")]


def chart(browser, kind, expression):
    return browser.execute_script(f"const chart = Chart.getChart(arguments[0]); return {expression};",
                                  find(browser, f"[data-chart={kind}] canvas")[0])


def open_row(browser, name):
    button = next(one for one in find(browser, f"{ROWS} [aria-expanded]") if one.text == name)
    button.send_keys(Keys.ENTER)
    assert button.get_attribute("aria-expanded") == "true"
    return find(browser, ".details:not([hidden])")[0]


def test_the_figures_are_those_of_the_documents(browser, show, demo):
    show(demo.path)
    groups = demo.range()["groups"]
    assert find(browser, ".verdict")[0].text == demo.inspect("breakdown")["verdict"]
    assert sorted(names(browser)) == sorted(group["name"] for group in groups)
    medians = [float(cell.get_attribute("data-value")) for cell in find(browser, f"{ROWS} > tr > th + td")]
    assert dict(zip(names(browser), medians)) == {group["name"]: group["median_ns"] for group in groups}
    timed = [frame for frame in demo.frames if frame["gpu_ns"] is not None]
    assert chart(browser, "frames", "chart.data.datasets[0].data.map(point => point.y)") == [
        frame["gpu_ns"] for frame in timed]
    bars = chart(browser, "timeline", "chart.data.datasets[0].data.map(bar => [bar.id, bar.length])")
    assert bars and all(length == (demo.work[id]["span_ns"] or demo.work[id]["duration_ns"]) for id, length in bars)
    assert f"The slowest frame: {max(timed, key=lambda frame: frame['gpu_ns'])['index']}," in browser.page_source


def test_the_table_sorts_and_filters_by_keyboard(browser, show, demo):
    show(demo.path)
    by_name, by_median = find(browser, ".open-table > .scroll > table > thead button")[:2]
    groups = demo.range()["groups"]
    by_name.send_keys(Keys.ENTER)
    assert names(browser) == sorted((group["name"] for group in groups), key=str.lower)
    by_median.send_keys(Keys.ENTER)
    costliest = [group["name"] for group in sorted(groups, key=lambda group: -group["median_ns"])]
    assert names(browser) == costliest
    by_median.send_keys(Keys.ENTER)
    assert names(browser) == costliest[::-1]
    find(browser, "input")[0].send_keys("BLU")
    assert (names(browser), find(browser, "[role=status]")[0].text) == (["blur"], f"1 of {len(groups)}")


def test_a_timeline_zooms_and_moves(browser, show, demo):
    show(demo.path)
    canvas = find(browser, "[data-chart=timeline] canvas")[0]

    def after(key):
        canvas.send_keys(key)
        return chart(browser, "timeline", "[chart.scales.x.min, chart.scales.x.max]")

    _, end = after("0")
    assert after("+") == pytest.approx([end / 4, 3 * end / 4])
    assert after(Keys.RIGHT) == pytest.approx([3 * end / 8, 7 * end / 8])
    assert after("-") == pytest.approx([0, end])


def test_a_kernel_opens_to_its_shapes_state_and_hot_lines(browser, show, demo, capture, tmp_path):
    counted = capture(SMALL_DEMO + ["--slower", "0.00"], "--count", validate=False)
    (tmp_path / "runs").mkdir()
    for taken in (demo, counted):
        shutil.copy(taken.path, tmp_path / "runs")
    show(tmp_path / "runs")
    text = open_row(browser, "fractal").text
    hottest = counted.inspect("lines", "--pipeline", "fractal", "--top", 1)["lines"][0]
    assert all(part in text for part in ("Shapes", "Bindings", f"{hottest['instructions']:,}"))


def test_a_page_holds_no_argument_no_folder_and_on_request_no_source(show, demo):
    text = show(demo.path)
    assert "gl_GlobalInvocationID" in text
    assert [secret for secret in ("--slower", str(ROOT), str(DEMO.parent), str(demo.path.parent))
            if secret in text] == []
    assert "gl_GlobalInvocationID" not in show(demo.path, "--no-source")


def test_names_and_source_stay_text(browser, show, capture, tmp_path):
    source = tmp_path / "my folder" / "kernel.comp"
    source.parent.mkdir()
    source.write_text(f"#version 450\nshared uint kept;\nvoid main() {{ kept = 1; }} // {HOSTILE}\n")
    run("glslangValidator", "-V", "-g", "-o", tmp_path / "kernel.spv", source)
    for options in ([], ["--count"]):
        taken = capture(["wr-scenario", "named-kernel", f"name={HOSTILE}", f"spv={tmp_path / 'kernel.spv'}"], *options)
        assert "my folder" not in show(taken.path)
        assert (names(browser), find(browser, "img")) == ([HOSTILE], [])
        assert f"// {HOSTILE}" in open_row(browser, HOSTILE).text
        assert chart(browser, "timeline", "chart.data.datasets[0].data.length") == 1


@pytest.mark.parametrize("name, shown", [
    ("/encoder/layer.0/attention/MatMul", "/encoder/layer.0/attention/MatMul"),
    ("file:///home/someone/k.wgsl", "k.wgsl"),
    ("blur [/projects/someone/k.comp]", "blur [k.comp]"),
    ("../someone/k.comp", "k.comp"),
    ("draw /disk/someone/a.vert /disk/someone/a.frag.", "draw a.vert a.frag."),
])
def test_a_path_loses_its_folders_and_a_name_like_one_stays_whole(browser, show, capture, name, shown):
    assert "someone" not in show(capture(["wr-scenario", "named-kernel", f"name={name}"]).path)
    assert names(browser) == [shown]


@pytest.mark.parametrize("options", [[], ["--count"]])
def test_source_keeps_its_slashes_and_loses_only_its_paths(browser, show, capture, tmp_path, options):
    line = "void main() { a = a /b/a + max(a, /*bias*/2); }"
    spv = compiled(tmp_path / "k.comp", f"#version 450\nshared uint a, b; // From /disk/someone/gen.py\n{line}\n", "-g")
    assert "someone" not in show(capture(f"named-kernel name=k spv={spv}", *options).path)
    assert line in open_row(browser, "k").text


def test_a_hidden_kernels_distribution_is_of_the_spans_that_were_judged(browser, show):
    overlap = ROOT / "fixtures" / "format-1" / "overlap.wrtrace"
    show(overlap, overlap)
    data = open_row(browser, "hidden").find_element(By.CSS_SELECTOR, "script").get_attribute("textContent")
    assert json.loads(data)["head"]["from_ns"] == 30000  # Its shortest span. Its durations are 0.


def test_a_saved_slow_frame_has_its_timeline(browser, show, tmp_path):
    with server(tmp_path, "--save-when", "host>1s", "--keep-last", 20) as program:
        program.do("frames 30", "sleep 1200", "frames 30")
        program.end()
    show(program.output)
    assert "The slowest frame: 30," in find(browser, "#frames")[0].text
    assert "in use where the capture ends" in find(browser, "#memory")[0].text


@pytest.mark.parametrize("name, said", [("recovered", "no clean end"), ("frames", "An earlier release")])
def test_an_older_or_recovered_capture_says_what_is_missing(browser, show, name, said):
    show(ROOT / "fixtures" / "format-1" / f"{name}.wrtrace")
    assert said in find(browser, "main")[0].text


@pytest.fixture(scope="module")
def sides(exact, tmp_path_factory):
    """A kernel whose source changes, and whose groups double."""
    folder = tmp_path_factory.mktemp("sides")
    paths = []
    for groups, line in ((10, "uint value = 1;"), (20, "uint value = 2;")):
        (folder / "kernel.comp").write_text(
            f"#version 450\nshared uint kept;\nvoid main() {{\n{line}\nkept = value;\n}}\n")
        run("glslangValidator", "-V", "-g", "-o", folder / f"{groups}.spv", folder / "kernel.comp")
        paths.append(exact(f"named-kernel name=blur spv={folder}/{groups}.spv groups={groups} frames=12").path)
    return paths


def test_a_failed_gate_shows_its_rows_distributions_and_diff(browser, show, sides):
    gate = [*sides, "--allow-changed", "--fail-over", "30%"]
    show(*gate, status=1)
    compared = document("wr-compare", *gate, status=1)
    assert find(browser, ".verdict")[0].text == "✗ Regression"
    assert compared["findings"][0] in find(browser, "#verdict")[0].text
    assert chart(browser, "intervals", "[chart.data.datasets[0].data[0].x, chart.data.datasets[1].data[0].x]") == [
        compared["rows"][0]["delta_pct"], compared["rows"][0]["interval_pct"]]
    assert [line.text.strip() for line in find(browser, ".removed, .added")] == ["-uint value = 1;", "+uint value = 2;"]
    open_row(browser, "blur")
    assert chart(browser, "distributions", "chart.data.datasets.map(side => side.data[1])") == [
        {"x": 10000, "y": 12}, {"x": 20000, "y": 12}]
    assert "uint value" not in show(*gate, "--no-source", status=1)


def test_a_gate_on_counts_says_what_changed(browser, show, capture, sides):
    folder = sides[0].parent.parent
    counted = [capture(f"named-kernel name=blur spv={next(folder.glob(f'sides*/{groups}.spv'))}", "--count").path
               for groups in (10, 20)]
    for head, said in ((counted[1], "blur: shader code differs."), (counted[0], "No row shows a change")):
        show(counted[0], head, "--measure", "instructions", "--no-source")
        assert said in find(browser, "#changes")[0].text


def test_a_baseline_may_be_a_side(browser, show, sides, tmp_path):
    (tmp_path / "baseline.json").write_text(run("wr-range", sides[0]).stdout)
    show(tmp_path / "baseline.json", sides[0], "--fail-over", "50%")
    assert find(browser, ".verdict")[0].text == "✓ Pass"
    assert "no source to compare" in find(browser, "#changes")[0].text


def test_a_page_fits_a_phone_in_the_dark(browser, show, demo):
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                            {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False})
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia",
                            {"features": [{"name": "prefers-color-scheme", "value": "dark"}]})
    try:
        show(demo.path)
        open_row(browser, "blur")
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
        assert browser.execute_script("return getComputedStyle(document.body).backgroundColor") == "rgb(20, 23, 27)"
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_a_large_capture_gives_a_small_page_that_says_what_it_left_out(browser, show, capture):
    taken = capture(["wr-scenario", "named-kernel", "name=" + "<" * 900, "kernels=400", "frames=2", "dispatches=12"],
                    "--timing", "work", validate=False)
    assert len(show(taken.path).encode()) < 5_000_000
    said = find(browser, "#left-out")[0].text
    assert "lacks its last 100 kernels" in said and "lacks its last 800 work items" in said


def test_wrong_input_leaves_no_page(demo, tmp_path):
    (tmp_path / "text").write_text("{}")
    for args, said in (([tmp_path / "text"], "is no capture"), ([demo.path, "--fail-over", "1"], "a base and a head"),
                       ([demo.path] * 3, "give one capture")):
        assert said in run("wr-report", *args, "-o", tmp_path / "page.html", status=2).stderr
    assert "is an input" in run("wr-report", demo.path, "-o", demo.path, "--force", status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["text"]
