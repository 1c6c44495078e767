"""The reviewer in a real JupyterLab, in the Chromium on PATH."""

import contextlib
import json
import os
import re
import secrets
import subprocess
import sys

from contextbath.readers import stream_cases
from tests.browser import CHROMIUM, needs_chromium, playwright
from tests.conftest import ROOT
from tests.workbench.sessions import MARKUP, NEW, OLD, RETRIES, SESSION

pytestmark = needs_chromium
PATIENCE_MS = 120_000
READING_MS = 450
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"
CELL = """import contextbath
evaluation = contextbath.evaluate("session.json", ["standard", "mask"], tokenizer="estimate", cuts=[1], workers=1)
contextbath.audit(evaluation).review("answers.jsonl")"""


@contextlib.contextmanager
def jupyter_lab(folder, source):
    """A page with a notebook of one cell, which has been started."""
    cell = {"cell_type": "code", "id": "1", "metadata": {}, "execution_count": None, "outputs": [], "source": source}
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": kernel, "cells": [cell]}
    (folder / "review.ipynb").write_text(json.dumps(notebook))
    (folder / "home/labconfig").mkdir(parents=True)
    no_news = {"disabledExtensions": {"@jupyterlab/apputils-extension:announcements": True}}  # which it would fetch
    (folder / "home/labconfig/page_config.json").write_text(json.dumps(no_news))
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    environment = os.environ | dict.fromkeys(homes, str(folder / "home"))
    environment |= {"PYTHONPATH": str(ROOT), "JUPYTER_TOKEN": (token := secrets.token_hex())}
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--expose-app-in-browser",
    ]
    command += ["--LabApp.extension_manager=readonly", "--ServerApp.jpserver_extensions=jupyter_lsp=False"]
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://127\S+/lab", line)))
            with playwright.sync_playwright() as driver:
                page = driver.chromium.launch(executable_path=CHROMIUM).new_page(
                    viewport={"width": 1400, "height": 1100}
                )
                page.set_default_timeout(PATIENCE_MS)
                page.goto(f"{address}/tree/review.ipynb?token={token}")
                page.wait_for_function(f"{KERNEL}?.status === 'idle'")
                page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
                yield page
        finally:
            server.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                server.communicate(timeout=15)
            server.kill()  # it does not stop while a kernel is starting


def test_a_person_reviews_a_session_in_jupyterlab(tmp_path):
    (tmp_path / "session.json").write_text(json.dumps(SESSION))

    def labels():
        [case] = stream_cases([tmp_path / "answers.jsonl"])
        return [(label.old, label.new) for label in case.labels.superseded], len(case.labels.to_dict()["rejected"])

    with jupyter_lab(tmp_path, CELL) as page:
        reviewer = page.locator(".cb-reviewer")

        def shows(text):
            reviewer.get_by_text(text).first.wait_for()

        shows("Card 1 of")
        assert MARKUP in reviewer.inner_text() and not reviewer.locator("img, mjx-container").count()

        reviewer.get_by_role("button", name="Reject").dblclick(delay=150)
        shows("Card 2 of")
        page.keyboard.press("b")
        shows("Card 1 of")
        assert labels() == ([], 1)

        page.wait_for_timeout(READING_MS)
        page.keyboard.press("y")
        shows("Card 1 was saved as confirmed")
        assert labels() == ([(OLD, NEW)], 0)

        page.keyboard.press("a")
        shows("Your own pair")
        page.keyboard.type("retries\n")
        shows("2 line(s)")
        reviewer.get_by_role("button", name="Old", exact=True).first.click()
        reviewer.locator("mark").wait_for()
        reviewer.get_by_role("button", name="New", exact=True).last.click()
        shows("standard: ")
        page.wait_for_timeout(READING_MS)
        page.keyboard.press("y")
        shows("Your own pair was saved")
        assert labels() == ([(OLD, NEW), RETRIES], 0)
        assert page.locator(".jp-Cell").count() == 1  # `a` and `b` are JupyterLab's keys for a new cell

        page.evaluate(f"{KERNEL}.restart()")
        shows("The kernel does not answer")
        assert reviewer.get_by_role("button", name="Confirm").is_disabled()
