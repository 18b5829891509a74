import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score

from models_engine.classifier import StateClassifier
from models_engine.errors import InputError
from tests.models_engine.learning.streams import simulate


@pytest.mark.parametrize("model", ["auto", "naive-bayes"])
def test_it_works_in_scikit_learns_cross_validation(model):
    assert cross_val_score(StateClassifier(model), *load_wine(return_X_y=True), cv=3).mean() > 0.92


def test_columns_follow_the_sorted_classes_and_a_label_can_be_corrected():
    values, _ = simulate([(1, 50), (2, 50)], apart=9)
    classifier = StateClassifier().partial_fit(values, ["sound"] + [None] * 98 + ["cold"])
    assert classifier.classes_.tolist() == ["cold", "sound"]
    assert classifier.predict_proba(values[[10, 90]]) == pytest.approx(np.array([[0, 1], [1, 0]]), abs=0.05)
    assert classifier.novelty([values[10], values[10] + 30]).round().tolist() == [0, 1]
    classifier.teach(99, values[99], "cracked")
    assert classifier.predict(values[[10, 90]]).tolist() == ["sound", "cracked"]


def test_misuse_is_named():
    with pytest.raises(NotFittedError):
        StateClassifier().predict([[1]])
    with pytest.raises(InputError, match="2 records but 1 labels"):
        StateClassifier().fit([[1], [2]], ["a"])
    with pytest.raises(InputError, match="No record has a label"):
        StateClassifier().partial_fit([[1], [2]]).predict([[1]])


def test_the_manuals_example_runs():
    scope = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", Path("docs/python.md").read_text("utf-8"), re.DOTALL)), scope)
    assert {"normal", "frost", "damage"} <= set(scope["classifier"].classes_)
