"""Every notebook with a `parameters` cell runs to its end on a user's input. nbval runs them on our examples."""

import ast
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from matplotlib import pyplot

import contextbath

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
NEGATIVE_ZERO = re.compile(r"(?<![\w.])-0(?:\.0+%?|%)(?![\d.])")
NOTES = "We decided on Redis for sessions.\nActually, use Postgres instead of Redis.\nThe import costs $5 a run.\n"
SHORT = [{"role": "user", "content": "Rename the column to total."}, {"role": "assistant", "content": "It is renamed."}]


def code_cells(notebook):
    return [cell for cell in json.loads(notebook.read_text(encoding="utf-8"))["cells"] if cell["cell_type"] == "code"]


def is_parameters(cell):
    return "parameters" in cell["metadata"].get("tags", ())


def run(notebook, **parameters):
    """Run the cells in this process, and render each one's last value as a kernel would. Return their variables."""
    variables = {"display": repr}
    for number, cell in enumerate(code_cells(notebook), 1):
        name, tree = f"{notebook.name}, code cell {number}", ast.parse("".join(cell["source"]))
        last = tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else ast.Constant(None)
        exec(compile(tree, name, "exec"), variables)
        value = eval(compile(ast.fix_missing_locations(ast.Expression(last)), name, "eval"), variables)
        getattr(value, "_repr_html_", value.__repr__)()
        pyplot.close("all")
        if is_parameters(cell):
            assert variables["PATH"] is None
            variables |= {key: given for key, given in parameters.items() if key in variables}
    return variables


def named(start):
    return next(notebook for notebook in NOTEBOOKS if notebook.name.startswith(start))


each_notebook = pytest.mark.parametrize(
    "notebook", [one for one in NOTEBOOKS if any(map(is_parameters, code_cells(one)))], ids=lambda path: path.stem
)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # starting workers would take longer than the work
    with pd.option_context("display.max_colwidth", 50, "display.html.use_mathjax", True):
        yield


@pytest.fixture
def sessions(shared, tmp_path):
    """Four, which is the fewest that can be tuned on."""
    (folder := tmp_path / "sessions").mkdir()
    for path in sorted((shared / "sessions").glob("*/*.jsonl.gz"), key=lambda path: path.stat().st_size)[:4]:
        shutil.copy(path, folder)
    return str(folder)


@each_notebook
def test_it_runs_on_real_sessions(notebook, sessions, capsys):
    run(notebook, PATH=sessions, TRIALS=2)
    assert "Not tuned" not in capsys.readouterr().out


@each_notebook
@pytest.mark.parametrize(
    ("name", "text"), [("short.json", json.dumps(SHORT)), ("notes.md", NOTES)], ids=["short", "notes"]
)
def test_it_runs_on_one_small_file(notebook, name, text):
    Path(name).write_text(text, encoding="utf-8")
    assert run(notebook, PATH=name)["PATH"] == name


@each_notebook
def test_the_users_cell_comes_first(notebook):
    assert is_parameters(code_cells(notebook)[0])


def test_the_first_notebook_takes_pasted_text():
    assert "use Postgres" in run(named("01"), TEXT=NOTES)["standard"].compact_context


def test_a_variant_that_cannot_be_tuned_is_saved_as_written(capsys):
    Path("short.json").write_text(json.dumps(SHORT), encoding="utf-8")
    mine = run(named("04"), PATH="short.json")["mine"]
    assert "Not tuned: tuning needs at least 4 transcripts" in capsys.readouterr().out
    assert contextbath.Ruleset.load("out/tuned.toml").weights == mine.weights


@pytest.mark.parametrize("start", ["02", "04"])
def test_a_variant_that_raises_shows_its_error_and_the_rest_runs(start, capsys):
    def broken(request, budget):
        raise RuntimeError("the model is away")

    Path("short.json").write_text(json.dumps(SHORT), encoding="utf-8")
    evaluation = run(named(start), PATH="short.json", OTHERS=[broken])["evaluation"]
    assert "Warning: broken failed on 1 case(s)" in capsys.readouterr().out
    assert "the model is away" in evaluation._repr_html_()


def test_the_example_at_another_budget_trips_no_assertion():
    assert "Tried streaming" not in run(named("01"), BUDGET=50)["standard"].compact_context


@each_notebook
def test_stored_outputs_have_no_red_band_dead_widget_or_negative_zero(notebook):
    outputs = [output for cell in code_cells(notebook) for output in cell["outputs"]]
    assert outputs
    for output in outputs:
        assert output["output_type"] != "error" and output.get("name") != "stderr"
        assert "application/vnd.jupyter.widget-view+json" not in output.get("data", {})
        assert not NEGATIVE_ZERO.search("".join(output.get("data", {}).get("text/plain", output.get("text", ""))))
