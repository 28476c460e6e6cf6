"""Estimators for scikit-learn: a monotone classifier, a regressor, and two resamplers that mend labels."""

try:
    from monoopt.sklearn.classifier import MonotoneClassifier
    from monoopt.sklearn.cleaner import MonotoneCleaner
    from monoopt.sklearn.regressor import MonotoneRegressor
    from monoopt.sklearn.relabeler import MonotoneRelabeler
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "monoopt.sklearn needs scikit-learn. Install monoopt with its extra sklearn, or run: "
        "pip install scikit-learn",
        name=error.name,
    ) from error

__all__ = ["MonotoneClassifier", "MonotoneCleaner", "MonotoneRegressor", "MonotoneRelabeler"]
