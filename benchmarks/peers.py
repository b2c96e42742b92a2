"""The slow peers of accuracy.py, by their names after --peers. Install `catboost` and `interpret-core` for them."""

import lightgbm
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import train_test_split


class Peer(BaseEstimator):
    """Fits to a frame whose categories are typed as such."""

    def __init__(self, n_jobs=None):
        self.n_jobs = n_jobs

    def fit(self, X, y):
        self.model_ = self.fitted(self.prepared(X), y)
        self.classes_ = np.asarray(self.model_.classes_)
        return self

    def predict_proba(self, X):
        return self.model_.predict_proba(self.prepared(X))

    def prepared(self, X):
        return X


class TunedLightGBM(Peer):
    """The best of 4, 16 and 64 leaves, stopped early on a fifth of the rows, then refitted on all."""

    def fitted(self, X, y):
        settings = {
            "learning_rate": 0.05,
            "subsample": 0.8,
            "subsample_freq": 1,
            "reg_lambda": 1,
            "verbose": -1,
        }
        settings |= {"colsample_bytree": 0.7 if X.shape[1] > 4 else 1.0, "n_jobs": self.n_jobs}
        train, held_out = train_test_split(np.arange(len(y)), test_size=0.2, random_state=0)
        held_out, tried = held_out[np.isin(y[held_out], y[train])], []
        codes = np.searchsorted(np.unique(y[train]), y)  # LightGBM does not encode the labels of eval_y.
        for leaves in (4, 16, 64):
            model = lightgbm.LGBMClassifier(num_leaves=leaves, n_estimators=3000, **settings)
            stopping = [lightgbm.early_stopping(50, verbose=False)]
            model.fit(
                X.iloc[train],
                codes[train],
                eval_X=X.iloc[held_out],
                eval_y=codes[held_out],
                callbacks=stopping,
            )
            tried.append((*model.best_score_["valid_0"].values(), leaves, model.best_iteration_))
        _, leaves, n_trees = min(tried)
        return lightgbm.LGBMClassifier(num_leaves=leaves, n_estimators=n_trees, **settings).fit(X, y)


class WithStrings(Peer):
    def prepared(self, X):
        return X.assign(
            **{name: X[name].astype(object).fillna("").astype(str) for name in X.select_dtypes("category")}
        )


class CatBoost(WithStrings):
    """Its defaults."""

    def fitted(self, X, y):
        from catboost import CatBoostClassifier

        model = CatBoostClassifier(verbose=False, allow_writing_files=False, thread_count=self.n_jobs or -1)
        return model.fit(X, y, cat_features=[name for name in X if X[name].dtype.kind not in "if"])


class EBM(WithStrings):
    """InterpretML's explainable boosting machine, with 2 outer bags in place of its 14."""

    def fitted(self, X, y):
        from interpret.glassbox import ExplainableBoostingClassifier

        return ExplainableBoostingClassifier(outer_bags=2, n_jobs=self.n_jobs or -1).fit(X, y)


def suits_ebm(X, y):
    """It takes too long with many classes, or with thousands of values."""
    return len(set(y)) == 2 and all(
        len(X[name].cat.categories) < 1000 for name in X.select_dtypes("category")
    )


SLOW_PEERS = {"catboost": CatBoost, "tuned-lightgbm": TunedLightGBM, "ebm": EBM}
