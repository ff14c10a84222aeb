"""Fits, scores and decodes data that Dask holds: a bag of sequences, or a dataframe of groups.

The data stays on the workers. The work runs on the current `Client`, or without one in threads.
"""

try:
    import dask  # noqa: F401
except ImportError as error:
    raise ImportError("markova.dask needs Dask: pip install 'markova[dask]'") from error

from markova.dask._fit import fit
from markova.dask._inference import decode, posterior, score

__all__ = ["decode", "fit", "posterior", "score"]
