import functools
import importlib.util
import json
from pathlib import Path

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parents[1]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=80, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
matplotlib.use("agg")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CONTEXTBATH_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "score.py").is_file():
        pytest.skip("the outside corpora and yardstick are not in ../shared")
    return folder


@pytest.fixture(scope="session")
def yardstick(shared):
    """The outside yardstick's figures for a corpus, by name or path, and a method."""
    spec = importlib.util.spec_from_file_location("yardstick", shared / "score.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    built_in = {"tail": module.tail, "mask": module.mask, "talk": module.talk, "recorded": None}

    @functools.cache
    def figures(corpus, method="standard", share=0):
        chosen = built_in[method] if method in built_in else module.product(method)
        path = corpus if isinstance(corpus, Path) else next((shared / "corpora").glob(f"{corpus}.jsonl*"))
        return module.score(path, chosen, share=share)

    return figures


@pytest.fixture
def example():
    return json.loads((ROOT / "corpora/example/request.json").read_text(encoding="utf-8"))


@pytest.fixture
def example_response():
    return json.loads((ROOT / "corpora/example/response.json").read_text(encoding="utf-8"))
