import numpy as np
import pandas as pd
import pytest

from contextbath.workbench.measure import metrics


def scored(figures):
    return pd.DataFrame({"transcript": map(str, range(len(figures))), "recall": figures})


def test_an_interval_is_seeded_and_near_the_textbook_one():
    cases = scored([0.0, 1.0] * 200)
    assert metrics.interval(cases, "recall") == metrics.interval(cases, "recall")
    assert metrics.interval(cases, "recall") == pytest.approx((0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.006)


def test_resamples_are_paired():
    figures = np.linspace(0, 0.9, 20)
    before, after = metrics.resampled([metrics.parts(scored(own), "recall") for own in (figures, figures + 0.1)])
    assert before.std() > 0.01
    assert metrics.bounds(after - before) == pytest.approx((0.1, 0.1))


@pytest.mark.filterwarnings("error")
def test_too_little_to_resample():
    assert np.isnan([*metrics.interval(scored([0.5]), "recall"), *metrics.interval(scored([np.nan]), "recall")]).all()
    [samples] = metrics.resampled([pd.DataFrame({"above": [0.0, 1.0], "below": [0.0, 2.0]})])
    assert metrics.bounds(samples) == (0.5, 0.5)
