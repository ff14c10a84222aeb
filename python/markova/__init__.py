"""Hidden Markov models: score, decode and learn.

Build a model with `HMM`, learn one with `fit`, or read one with `load`.
"""

from markova import _core
from markova._bootstrap import Bootstrap, Interval, bootstrap
from markova._core import Error, vector_target
from markova._emission import Categorical, Emission, Gaussian, Poisson
from markova._fit import fit
from markova._fit_results import Candidate, Comparison, Fit
from markova._hmm import HMM, from_json, load, to_json
from markova._results import Decoding, Enumeration, Explanation, Sample

__version__ = _core.version()

__all__ = [
    "HMM",
    "Bootstrap",
    "Candidate",
    "Categorical",
    "Comparison",
    "Decoding",
    "Emission",
    "Enumeration",
    "Error",
    "Explanation",
    "Fit",
    "Gaussian",
    "Interval",
    "Poisson",
    "Sample",
    "bootstrap",
    "fit",
    "from_json",
    "load",
    "to_json",
    "vector_target",
]
