"""The reports of a real run, as a browser, an XML parser and GitHub's Markdown renderer see them."""

import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.gpus import cuda_torch, kernels
from support.product import PYTHON
from support.shapes import night, published
from support.standin import GCC7, IMPORTS, Extension, Torch, recipe

MARKUP = '</script><img src=x onerror="alert(1)">]]> &amp; {{name}} `a` *b* [c](d) \\| www.example.invalid'
NAME = "<b>odd&'*|#"
RAISES_MARKUP = f"{IMPORTS}print('log: \\x07', {MARKUP!r})\nraise ValueError({MARKUP!r})\n"

GOOD = f"ext==1.1/1.12.0+cpu/{PYTHON}"
WRONG_EXCEPTION = f"ext==1.1/1.12.0+cu102/{PYTHON}"
ODD = f"{NAME}/1.12.0+cpu/{PYTHON}"
ROWS = [f"{NAME} 3.0", "2.0", "1.1", "1.0"]


@dataclass
class Reports:
    cells: dict
    page: Path
    junit: str
    markdown: str


def report(matrix, format):
    outcome = matrix("report", "--format", format)
    assert outcome.stdout
    return outcome.stdout


def save_page(matrix, folder):
    page = folder / "page.html"
    page.write_text(report(matrix, "html"))
    return page


def make_reports(matrix, index, folder):
    """ext 1.0 and 1.1 suit torch 1.12.0+cpu, 2.0 suits 1.9.0+cpu, and 3.0 raises markup everywhere."""
    old = Torch("1.9.0", "cpu")
    index.publish(old, Torch("1.12.0", "cpu"), Torch("1.12.0", "cu102", GCC7))
    index.publish(Extension(), Extension(version="1.1"), Extension(version="2.0", against=old))
    index.publish(Extension(version="3.0", init=RAISES_MARKUP))
    spec = {
        "name": MARKUP,
        "torch": [
            {"version": "1.12.0", "variants": ["cu102", "cpu", "cu116"]},
            {"version": "1.9.0", "variants": ["cpu"]},
        ],
        "extensions": [
            {"recipe": recipe(), "releases": ["2.0", "1.1", "1.0"]},
            {"recipe": recipe(), "releases": ["3.0"], "id": NAME},
        ],
        "expect": [{"extension": "ext==1.*", "torch": "1.9.0+cpu", "reason": MARKUP}],
    }
    cells = {cell["id"]: cell for cell in matrix.run(spec).cells}
    return Reports(cells, save_page(matrix, folder), report(matrix, "junit"), report(matrix, "markdown"))


@pytest.fixture(scope="module")
def kept():
    return {}


@pytest.fixture
def reports(kept, request, tmp_path_factory):
    """Made once for all tests, which only read them."""
    if not kept:
        kept["reports"] = make_reports(
            request.getfixturevalue("matrix"),
            request.getfixturevalue("index"),
            tmp_path_factory.mktemp("page"),
        )
    return kept["reports"]


ID = "new URLSearchParams(node.hash.slice(1)).get('cell')"


def shown(tab):
    return set(tab.each("#grid a:not(.dim)", ID))


def focused(tab):
    return tab.each("#grid a:focus", ID)


def click_cell(tab, cell):
    tab.click(f'#grid a[href="{dict(tab.each("#grid a", f"[{ID}, node.hash]"))[cell]}"]')
    tab.text("#panel h2")


def test_the_table_reads_without_javascript(reports, visit):
    tab = visit(reports.page, scripts=False)
    assert tab.text("h1").startswith("ext fails on torch 1.12.0+")
    assert tab.text(".counts").startswith("3 of 16 cells pass, 2 fail as expected")
    assert tab.texts("#grid thead th") == ["1.12.0", "1.9.0", "cpu", "cu102", "cu116", "cpu"]
    assert tab.texts("#grid .row th") == ROWS
    for cell, text in tab.each("#grid a", f"[{ID}, node.textContent]"):
        result = reports.cells[cell]
        word = result["cause"]["id"] if result["state"] == "fail" else result["state"]
        assert text.split()[1] == word.replace("unknown", "unexplained")
        assert all(warning["id"] in text for warning in result["warnings"])
    assert shown(tab) == set(reports.cells)
    assert reports.cells[WRONG_EXCEPTION]["cause"]["id"] in " ".join(tab.texts(".card h3"))
    assert tab.texts("input, select") == []


def test_filters_live_in_the_address(reports, visit):
    tab = visit(reports.page)
    tab.click(".chip.pass")
    assert shown(tab) == {id for id, cell in reports.cells.items() if cell["state"] == "pass"}
    tab.press("/", *"1.12 ==1.1")
    for page in tab, visit(tab.url):
        assert shown(page) == {GOOD}
        assert page.texts("#grid th") == ["1.12.0", "cpu", "ext", "1.1"]
        assert page.each("#search", "node.value") == ["1.12 ==1.1"]
    tab.click("#clear")
    assert shown(tab) == set(reports.cells)
    assert tab.url == reports.page.as_uri()

    tab.click('.chip[value="expected"]')
    assert shown(tab) == {f"ext=={version}/1.9.0+cpu/{PYTHON}" for version in ("1.0", "1.1")}
    tab.click("#clear")
    cause = reports.cells[WRONG_EXCEPTION]["cause"]["id"]
    tab.click(f'.card button[value="{cause}"]')
    assert shown(tab) == {
        id for id, cell in reports.cells.items() if (cell["cause"] or {}).get("id") == cause
    }


def test_a_cell_opens_and_a_link_leads_to_it(reports, visit):
    tab = visit(reports.page)
    click_cell(tab, WRONG_EXCEPTION)
    cause = reports.cells[WRONG_EXCEPTION]["cause"]
    for page in tab, visit(tab.url):
        assert page.text("#panel .caption") == f"torch 1.12.0+cu102 · Python {PYTHON}"
        expected, actual = page.texts("#panel .probe.fail pre")
        assert "IndexError" in expected and "RuntimeError" in actual
        assert cause["summary"] in page.text("#panel")
        assert page.texts("#panel .fact") == [fact.strip() for fact in cause["evidence"]]
        assert page.texts("#panel .command pre") == [
            f"matrix run matrix.yaml --only '{WRONG_EXCEPTION}' --lock 1",
            f"matrix shell '{WRONG_EXCEPTION}' --run 1",
        ]
    click_cell(tab, GOOD)
    tab.evaluate("history.back()")
    tab.wait("document.getElementById('panel').hidden")


def test_an_address_that_names_nothing_does_no_harm(reports, visit):
    tab = visit(reports.page.as_uri() + '#cell=gone&torch=%ZZ&theme=x&mark=a"b c')
    assert tab.text("#filtered").startswith("Showing 0 of 16")
    assert tab.texts("#panel") == []


def test_the_keyboard_moves_opens_and_closes(reports, visit):
    tab = visit(reports.page)
    tab.press("/", "Tab", "ArrowDown", "ArrowDown")
    assert focused(tab) == [GOOD]
    tab.press("Enter")
    assert tab.text("#panel:focus h2") == "ext==1.1"
    tab.press("Escape")
    tab.wait("document.getElementById('panel').hidden")
    tab.press("End", "ArrowRight", "ArrowLeft", "ArrowLeft")
    assert focused(tab) == [WRONG_EXCEPTION]


def test_it_says_what_to_install(reports, visit):
    tab = visit(reports.page)
    tab.evaluate("document.getElementById('torch').focus()")
    tab.press(*"1.12.0+cpu")
    for page in tab, visit(tab.url):
        page.wait("document.getElementById('answer').textContent.includes('install ext==1.1')")
        assert "ext==1.1" in shlex.split(page.text("#answer .pass pre"))
    for torch, answer in (
        ("1.12.0%2Bcu102", "nothing here is known to work"),
        ("1.12.0%2Bcu116", "no verdict"),
    ):
        assert answer in visit(f"{reports.page.as_uri()}#torch={torch}/{PYTHON}").text("#answer p")


def test_themes_and_a_phone(reports, visit):
    def is_dark(tab):
        return int(tab.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")) < 128

    assert not is_dark(visit(reports.page))
    tab = visit(reports.page, scheme="dark", width=360, height=700)
    assert is_dark(tab)
    tab.click("#theme")
    assert not is_dark(tab)
    click_cell(tab, ODD)
    assert tab.each("html, #panel", "node.scrollWidth - node.clientWidth") == [0, 0]
    assert tab.each(".scroller", "node.scrollWidth > node.clientWidth") == [True]


def test_markup_stays_text_in_the_page(reports, visit):
    tab = visit(reports.page)
    click_cell(tab, ODD)
    assert tab.text(".name") == MARKUP
    assert MARKUP in tab.text("#panel .probe.fail")
    assert f"log: ␇ {MARKUP}" in tab.text("#panel .log")
    assert shlex.split(tab.texts("#panel .command pre")[-1]) == ["matrix", "shell", ODD, "--run", "1"]
    assert tab.evaluate("document.images.length") == 0


def test_markup_stays_text_in_junit(reports):
    root = ElementTree.fromstring(reports.junit)
    cases = {case.get("name"): case for case in root.iter("testcase")}
    assert set(cases) == set(reports.cells)
    assert {case.get("classname").count(".") for case in cases.values()} == {1}
    failed = {name for name, case in cases.items() if case.find("failure") is not None}
    assert failed == {id for id, cell in reports.cells.items() if cell["unexpected"]}
    assert root.get("failures") == str(len(failed))
    assert f"log: ␇ {MARKUP}" in cases[ODD].find("failure").text


def test_markup_stays_text_in_markdown(reports):
    command = ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"]
    html = subprocess.check_output(command, input=reports.markdown, text=True)
    root = ElementTree.fromstring(f"<body>{html.replace('<br>', '<br/>')}</body>")
    assert root.find("h2").text == MARKUP
    assert not {"a", "img", "script", "b"} & {node.tag for node in root.iter()}
    table = [["".join(box.itertext()) for box in row] for row in root.iterfind("table/tbody/tr")]
    assert [row[0] for row in table] == ["ext==1.0", "ext==1.1", "ext==2.0", NAME]
    assert table[1][2].startswith("✓ pass")
    assert any(MARKUP in "".join(item.itertext()) for item in root.iter("li"))


def test_the_page_leads_with_a_break_and_shows_the_nights(matrix, index, visit):
    index.publish(Extension())
    good, broken, still = night(2), night(1, cxx11_abi=True), night(0, cxx11_abi=True)
    for torch in good, broken, still:
        index.publish(torch)
        run = matrix.run({"torch": {"nightly": {"last": 1}}, "extensions": published()})
    (matrix.folder / "run.json").write_text(run.stdout)
    matrix("report", "run.json", "-o", "page.html")
    since = run.cell()["failing_since"]["date"][:10]

    tab = visit(matrix.folder / "page.html", width=360)
    assert tab.text("h1") == f"ext==1.0 has failed since {since}, first on torch {broken.name}: cxx11-abi."
    assert all(part in tab.text("#breaks") for part in (good.name, good.commit[:12], "--lock run.json"))
    boxes = tab.each("#nights tbody td", "[node.colSpan, node.firstChild.className]")
    assert boxes == [[2, "fail"], [1, "pass"]]
    assert tab.each("html", "node.scrollWidth - node.clientWidth") == [0]
    tab.click("#nights tbody a")
    assert tab.text("#panel .history").startswith("✗ fail cxx11-abi")
    assert tab.text("#panel .history small").startswith(f"run 2 · {since}")
    assert tab.text("#panel .command pre").endswith(f"--good {good.name} --bad {broken.name}")


def test_a_page_of_five_thousand_cells_filters(matrix, visit):
    spec = {
        "torch": {"version": "1.12.0", "variants": [f"cu{number}" for number in range(100, 150)]},
        "extensions": {"recipe": recipe(), "releases": [f"1.{number}" for number in range(100)]},
    }
    assert len(matrix.run(spec).cells) == 5000
    tab = visit(save_page(matrix, matrix.folder))
    tab.press("/", *"==1.77/ cu14")
    assert len(shown(tab)) == 10
    click_cell(tab, f"ext==1.77/1.12.0+cu149/{PYTHON}")
    assert tab.text("#panel h2") == "ext==1.77"


def test_a_torch_and_a_gpu_give_an_install_line(matrix, index, visit):
    torch = cuda_torch("1.12.0", "11.3", "sm_70", "sm_80")
    index.publish(torch, Extension(code=kernels("sm_70", "sm_80")), Extension("other", code=kernels("sm_80")))
    index.publish(Extension(version="2.0", code=kernels("sm_80")))
    rows = [{"recipe": recipe(name=name), "releases": ">=1"} for name in ("ext", "other")]
    matrix("check", matrix.write({"torch": {"version": "1.12.0"}, "extensions": rows}), "-o", "page.html")

    def choose(gpu):
        tab = visit(f"{(matrix.folder / 'page.html').as_uri()}#torch=1.12.0/{PYTHON}&gpu={gpu}")
        tab.wait("document.querySelector('#answer > *')")
        return tab

    tab = choose("sm_80")
    assert "nothing was" in tab.text("#nothing-ran").lower()
    tab.click("#answer input:not(:checked)")
    assert "pip install torch==1.12.0 'numpy<2' ext==2.0 other==1.0" in tab.text("#answer")
    answer = choose("sm_70").text("#answer")
    assert (
        "pip install torch==1.12.0 'numpy<2' ext==1.0" in answer and "No release here fits: other" in answer
    )
