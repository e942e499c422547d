"""The SVM baseline: support vector regression from fingerprints to coordinates."""

from locant.matching.learned import LearnedMethod, Model, tuning_rows
from locant.model.arrays import Indices
from locant.survey.scans import Floats

# isort: split
# After `learned`, which says what to install when scikit-learn is absent.
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.svm import SVC, SVR

_FOLDS = 3


class Svm(LearnedMethod):
    def regressor(self, features: Floats, targets: Floats) -> Model:
        """The paper tunes by Bayesian optimisation over ranges it does not give; we try a grid."""
        model = MultiOutputRegressor(SVR(epsilon=0.01, gamma=0.3))
        if len(features) >= 2 * _FOLDS:
            rows = tuning_rows(len(features))
            grid = {"estimator__C": [1, 10], "estimator__gamma": [0.1, 0.3, 1]}
            search = GridSearchCV(
                model, grid, scoring="neg_mean_absolute_error", cv=_FOLDS, refit=False
            )
            model.set_params(**search.fit(features[rows], targets[rows]).best_params_)
        predict: Model = model.fit(features, targets).predict
        return predict

    def classifier(self, features: Floats, kind: Indices) -> Model:
        predict: Model = SVC(C=10, gamma=0.5).fit(features, kind).predict
        return predict
