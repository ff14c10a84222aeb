"""hmmlearn's models and the sequence classifier, as scikit-learn estimators.

Replace `from hmmlearn import hmm` with `from markova.compat import hmm`.
"""

try:
    import sklearn  # noqa: F401
except ImportError as error:
    raise ImportError(
        "markova.compat needs scikit-learn: pip install 'markova[sklearn]'", name="sklearn"
    ) from error

from markova.compat import base, hmm
from markova.compat._classifier import SequenceClassifier
from markova.compat._conversion import from_hmmlearn

__all__ = ["SequenceClassifier", "base", "from_hmmlearn", "hmm"]
