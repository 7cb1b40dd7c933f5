"""The estimators: scikit-learn's conventions on top of the engine."""
