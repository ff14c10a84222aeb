"""The private methods that a subclass overrides to change a model of hmmlearn's.

Markova never calls them, so it refuses such a class instead of answering for its parent.
"""

from markova._core import Error

INFERENCE = ("_compute_likelihood", "_compute_log_likelihood", "_generate_sample_from_state")
FITTING = (
    "_init",
    "_initialize_sufficient_statistics",
    "_accumulate_sufficient_statistics",
    "_do_estep",
    "_do_mstep",
)


def refuse(kind: type, hooks: tuple[str, ...], parent: type = object) -> None:
    """Raises if `kind` has one of `hooks` from anywhere but `parent`."""
    for name in hooks:
        if getattr(kind, name, None) is not getattr(parent, name, None):
            raise Error(
                f"{kind.__name__} overrides {name}, which Markova would never call. For other "
                "emissions, see markova.Emission.families() and markova.Precomputed; for a start "
                "or steps of your own, init_params and markova.Stepwise"
            )
