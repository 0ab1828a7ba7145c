"""Shares many fits of one builder out among stacks and workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from regpath.fitting.builder import ProblemBuilder
from regpath.parallel import single_blas_thread, worker_count

# On wide data each worker holds a copy of the matrix.
_WIDE_WORKERS = 2
# A fit of a design with fewer values is mostly Python, which threads would queue for.
_THREADS_FROM_VALUES = 20_000
# The problems of a stack are all held at once, each with its features' pairwise products.
_MOST_STACKED, _MOST_STACKED_VALUES = 25, 1_000_000

Item = TypeVar("Item")
Fitted = TypeVar("Fitted")


def _is_mostly_python(builder: ProblemBuilder, rows: int) -> bool:
    """Whether a fit is so small that threads would only queue for the interpreter."""
    return rows * builder.plan.n_features * builder.n_outputs < _THREADS_FROM_VALUES


def map_fits(
    fit: Callable[[Sequence[Item]], Iterable[Fitted]],
    items: Sequence[Item],
    builder: ProblemBuilder,
    rows: int,
    jobs: int | None,
    most: int = _MOST_STACKED,
) -> Iterator[Fitted]:
    """Yields the fit of each fold or resample in order, the same for any number of workers.

    `fit` takes those that are solved together: up to `most` small ones, or else one.
    """
    size = 1
    if _is_mostly_python(builder, rows):
        room = _MOST_STACKED_VALUES // max(rows * builder.plan.n_features**2, 1)
        size, jobs = 1 if builder.plan_of else min(max(room, 1), most), jobs or 1
    stacks = (partial(fit, items[at : at + size]) for at in range(0, len(items), size))
    return chain.from_iterable(_in_parallel(stacks, builder, rows, jobs))


def _in_parallel(
    fits: Iterable[Callable[[], Any]], builder: ProblemBuilder, rows: int, jobs: int | None
) -> Iterator[Any]:
    # A small fit may need no SciPy, and BLAS takes no threads for it.
    run_one = partial(_on_one_thread, needs_scipy := not _is_mostly_python(builder, rows))
    if needs_scipy:
        import scipy.linalg  # noqa: F401  A limit that a worker sets on its BLAS does not hold.
    workers = worker_count(jobs)
    if jobs is None and builder.plan.n_features >= rows and not builder.is_sparse(rows):
        workers = min(workers, _WIDE_WORKERS)
    with single_blas_thread():
        if workers == 1:
            yield from map(run_one, fits)
            return
        from joblib import Parallel, delayed
        from joblib.parallel import get_active_backend

        # The caller may have chosen a backend that cannot yield, as multiprocessing cannot.
        form = "generator" if get_active_backend("threads")[0].supports_return_generator else "list"
        run = Parallel(workers, prefer="threads", return_as=form, max_nbytes=None)
        yield from run(delayed(run_one)(fit) for fit in fits)


def _on_one_thread(loads_scipy: bool, fit: Callable[[], Any]) -> Any:
    if loads_scipy:
        import scipy.linalg  # noqa: F401  Loaded first, so that its BLAS is limited too.
    with single_blas_thread():
        return fit()
