"""A model's methods, on each partition where it lies."""

import math
from dataclasses import replace
from typing import Any

import dask
import dask.bag

from markova._core import Error
from markova._hmm import HMM, wrap_model
from markova.dask._partitions import is_bag, remembered_group, whole_sequences


def score(
    model: HMM, x: Any, *, per_sequence: bool = False, group: str | None = None, threads: int = 1
) -> Any:
    """log P(x), summed over the sequences.

    Args:
        x: A bag whose items are sequences, or a dataframe.
        per_sequence: Gives a lazy bag of scores instead, or a dataframe with a row for each group.
        group: The column each of whose values is a sequence, if the model remembers none.
        threads: For each task.
    """
    work = _Work(model, x, group, "score", per_sequence=per_sequence, threads=threads)
    return work.collection() if per_sequence else math.fsum(dask.compute(*work.tasks))


def decode(
    model: HMM, x: Any, *, method: str = "viterbi", group: str | None = None, threads: int = 1
) -> Any:
    """The most probable states, lazily. The arguments are as for `score` and `HMM.decode`.

    For a bag, a bag of what `Decoding.states` has for each sequence. For a dataframe, one with the
    group, the time or the index, the "state" and its "label".
    """
    return _Work(model, x, group, "decode", method=method, threads=threads).collection()


def posterior(model: HMM, x: Any, *, group: str | None = None, threads: int = 1) -> Any:
    """P(state at t | the whole sequence), lazily, laid out as by `decode`: a column a state."""
    return _Work(model, x, group, "posterior", threads=threads).collection()


class _Work:
    def __init__(self, model: HMM, x: Any, group: str | None, verb: str, **options: Any) -> None:
        if not isinstance(model, HMM):
            raise Error(f"model must be an HMM, such as fit.model, not {type(model).__name__}")
        self._is_bag = is_bag(x)
        if group and self._is_bag:
            raise Error("group= is for a dataframe; each item of a bag is a sequence")
        method = dask.delayed(_Method(model, group, verb, options))
        parts = whole_sequences(x, group or remembered_group(model, x))
        self.tasks = [dask.delayed(_run)(method, part) for part in parts]

    def collection(self) -> Any:
        if self._is_bag:
            return dask.bag.from_delayed(self.tasks)
        from dask.dataframe import from_delayed

        return from_delayed(self.tasks, verify_meta=False)


class _Method:
    def __init__(self, model: HMM, group: str | None, verb: str, options: dict[str, Any]) -> None:
        self.model = model
        self.group = group
        self.verb = verb
        self.options = options


def _run(method: _Method, x: Any) -> Any:
    is_total = method.verb == "score" and not method.options["per_sequence"]
    if len(x) == 0:
        return 0.0 if is_total else []
    model = method.model
    if method.group:
        model = wrap_model(model._core)
        model._roles = replace(model._roles, group=method.group)
    result = getattr(model, method.verb)(x, **method.options)
    if is_total:
        return result
    if isinstance(x, list):
        return list(result.states if method.verb == "decode" else result)
    import pandas

    if method.verb == "decode":
        result = result.states.to_frame().assign(label=result.labels.array)
    table = pandas.DataFrame(result if hasattr(result, "index") else {"log_likelihood": result})
    # Dask has no index of several levels, and the groups' scores have an index without a name.
    if method.verb == "score":
        table.index.name = model.group
    table.index.names = [name or "index" for name in table.index.names]
    return table.reset_index()
