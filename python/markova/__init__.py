"""Hidden Markov models, Bayesian networks and Markov chains.

Build a model with `HMM`, `BayesNet`, `MarkovNet`, `DynamicNetwork` or `MarkovChain`; learn one with
`fit`, `fit_network`, `fit_dynamic_network` or `fit_chain`; or read any of them with `load`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from markova import _core, _notebook
from markova._batches import Batch, Batches
from markova._bayes_net import BayesNet, MarkovNet
from markova._bootstrap import Bootstrap, Interval, bootstrap
from markova._cases import Cases
from markova._chain import Absorption, CommunicatingClass, MarkovChain
from markova._classifier import Classifier
from markova._core import Error, vector_target
from markova._covariates import Covariates
from markova._custom_family import CustomFamily
from markova._dataset import Dataset, read_data
from markova._drawing import Picture
from markova._durations import Durations, FreeDurations, NegativeBinomialDurations, PoissonDurations
from markova._dynamic import Conditional, DynamicDecoding, DynamicNetwork, DynamicNode, unroll
from markova._emission import Bigram, Categorical, Emission, Gaussian, Poisson
from markova._families import (
    Autoregressive,
    Bernoulli,
    Gamma,
    GaussianMixture,
    LogNormal,
    Mixed,
    Multinomial,
    NegativeBinomial,
    Regression,
    StudentT,
    VonMises,
    ZeroInflated,
)
from markova._files import from_json, load, read_evidence, to_json, write_evidence
from markova._fit import fit
from markova._fit_chain import ChainFit, OrderCandidate, fit_chain
from markova._fit_classifier import ClassifierFit, fit_classifier
from markova._fit_network import (
    NetworkFit,
    StructureScores,
    fit_dynamic_network,
    fit_network,
    score_structure,
)
from markova._fit_results import Candidate, Comparison, Fit
from markova._forecast import Forecast
from markova._hmm import HMM
from markova._network import Network
from markova._network_results import (
    JointTable,
    Marginals,
    MostProbable,
    Prediction,
    PropagatedMarginals,
    RowMarginals,
    WeightedMarginals,
)
from markova._precomputed import Precomputed
from markova._results import Decoding, Enumeration, Explanation, Paths, Sample
from markova._statistics import Statistics
from markova._stepwise import Stepwise, starting_model
from markova._stream import Stream, StreamResults
from markova._text import Evaluation, evaluate, fit_segmenter, segment

if TYPE_CHECKING:
    from markova import dask as dask
    from markova import plot as plot
else:

    def __getattr__(name: str) -> object:
        # Dask and matplotlib are optional, and slow to import.
        if name in ("dask", "plot"):
            return import_module(f"markova.{name}")
        raise AttributeError(f"module 'markova' has no attribute {name!r}")


_notebook.add_displays()

__version__ = _core.version()

__all__ = [
    "HMM",
    "Absorption",
    "Autoregressive",
    "Batch",
    "Batches",
    "BayesNet",
    "Bernoulli",
    "Bigram",
    "Bootstrap",
    "Candidate",
    "Cases",
    "Categorical",
    "ChainFit",
    "Classifier",
    "ClassifierFit",
    "CommunicatingClass",
    "Comparison",
    "Conditional",
    "Covariates",
    "CustomFamily",
    "Dataset",
    "Decoding",
    "Durations",
    "DynamicDecoding",
    "DynamicNetwork",
    "DynamicNode",
    "Emission",
    "Enumeration",
    "Error",
    "Evaluation",
    "Explanation",
    "Fit",
    "Forecast",
    "FreeDurations",
    "Gamma",
    "Gaussian",
    "GaussianMixture",
    "Interval",
    "JointTable",
    "LogNormal",
    "Marginals",
    "MarkovChain",
    "MarkovNet",
    "Mixed",
    "MostProbable",
    "Multinomial",
    "NegativeBinomial",
    "NegativeBinomialDurations",
    "Network",
    "NetworkFit",
    "OrderCandidate",
    "Paths",
    "Picture",
    "Poisson",
    "PoissonDurations",
    "Precomputed",
    "Prediction",
    "PropagatedMarginals",
    "Regression",
    "RowMarginals",
    "Sample",
    "Statistics",
    "Stepwise",
    "Stream",
    "StreamResults",
    "StructureScores",
    "StudentT",
    "VonMises",
    "WeightedMarginals",
    "ZeroInflated",
    "bootstrap",
    "evaluate",
    "fit",
    "fit_chain",
    "fit_classifier",
    "fit_dynamic_network",
    "fit_network",
    "fit_segmenter",
    "from_json",
    "load",
    "read_data",
    "read_evidence",
    "score_structure",
    "segment",
    "starting_model",
    "to_json",
    "unroll",
    "vector_target",
    "write_evidence",
]
