from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from orebody import grow_tree
from orebody.sklearn import SprintClassifier


@pytest.fixture
def people():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": np.where(random.random(600) < 0.1, np.nan, random.integers(18, 80, 600)),
            "car": pd.Categorical(random.choice(["family", "sports", "truck", None], 600)),
            "town": random.choice(["Aalen", "Bonn"], 600),
        }
    )
    risk = np.where((frame["age"] < 28) | (frame["car"] == "sports"), "high", "low")
    return frame, pd.Series(risk, name="risk", dtype="category")


@parametrize_with_checks([SprintClassifier()])
def test_the_estimator_meets_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_the_names_of_a_frames_columns_are_checked():
    check_dataframe_column_names_consistency("SprintClassifier", SprintClassifier())


def test_the_estimator_grows_the_tree_that_the_function_does(people):
    frame, risk = people
    model = SprintClassifier(min_leaf=3).fit(frame, risk)
    assert model.tree_.to_json() == grow_tree(frame, target=risk, min_leaf=3).to_json()
    assert model.feature_importances_[2] == 0 < model.feature_importances_[0]


def test_a_grid_search_over_a_pipeline_takes_categoricals(people):
    scale = make_column_transformer((StandardScaler(), ["age"]), remainder="passthrough")
    pipeline = make_pipeline(scale.set_output(transform="pandas"), SprintClassifier())
    grid = {"sprintclassifier__max_depth": [1, 3], "sprintclassifier__prune": ["mdl", None]}
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", error_score="raise").fit(*people)
    assert search.best_params_["sprintclassifier__max_depth"] == 3
    assert search.best_estimator_.score(*people) == 1


def test_a_pipeline_may_hand_over_an_array_of_objects(people):
    scale = make_column_transformer((StandardScaler(), ["age"]), remainder="passthrough")
    assert make_pipeline(scale, SprintClassifier()).fit(*people).score(*people) == 1


def test_a_column_named_as_the_target_is_still_a_column():
    frame, labels = pd.DataFrame({"target": [1, 2, 8, 9]}), np.array([0.0, 0.0, 1.0, 1.0])
    predicted = SprintClassifier(prune=None).fit(frame, labels).predict(frame)
    assert (predicted.dtype, predicted.tolist()) == (labels.dtype, labels.tolist())


def test_a_missing_label_is_refused():
    with pytest.raises(ValueError, match="missing values"):
        SprintClassifier().fit([[1], [2], [3]], np.array(["a", None, "b"]))


@pytest.mark.parametrize("series", [pd.Series, partial(pd.Series, dtype="string"), pl.Series])
def test_a_series_of_text_gives_what_an_array_of_it_does(series):
    x, y = np.arange(6.0)[:, None], ["1", "1", "NA", "NA", " é", " é"]
    found, expected = (SprintClassifier(prune=None).fit(x, own(y)) for own in (series, list))
    assert found.classes_.tolist() == expected.classes_.tolist()
    assert found.predict(x).tolist() == y
    with pytest.raises(ValueError, match="missing"):
        SprintClassifier().fit(x, series([*y[1:], None]))
