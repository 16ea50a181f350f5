"""Errors and verdicts as the rows that are printed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from statistics import fmean

from syncline.corpus.evaluation import Errors, Evaluation

# A set yields (item name, figures) for each item, then (None, figures) for the whole.
Rows = Iterator[tuple[str | None, str]]
Verdicts = dict[str, list[bool]]


def boundary_figures(evaluation: Evaluation) -> str:
    missing = sum(errors.missing for errors in evaluation.files.values())
    return (
        f"mean {evaluation.mean_error * 1000:.1f} ms, median {evaluation.median_error * 1000:.1f} ms, "
        f"within 25 ms {evaluation.within(0.025):.1%}, within 100 ms {evaluation.within(0.1):.1%}, "
        f"missing {missing}"
    )


def onset_figures(evaluation: Evaluation) -> str:
    missing = sum(errors.missing for errors in evaluation.files.values())
    return f"onsets within 0.3 s {evaluation.onset_accuracy():.1%}, missing {missing}"


def error_rows(errors: dict[str, Errors], figures: Callable[[Evaluation], str]) -> Rows:
    if errors:
        evaluation = Evaluation(errors)
        yield from ((name, figures(one)) for name, one in evaluation.by_file().items())
        yield None, figures(evaluation)


def share_rows(items: dict[str, Verdicts]) -> Rows:
    def figures(verdicts: Verdicts) -> str:
        return ", ".join(
            f"{name} {fmean(values):.1%} ({sum(values)}/{len(values)})"
            for name, values in verdicts.items()
            if values
        )

    if not items:
        return
    pooled: Verdicts = {}
    for name, verdicts in items.items():
        yield name, figures(verdicts)
        for figure, values in verdicts.items():
            pooled.setdefault(figure, []).extend(values)
    first = next(iter(pooled))
    share, worst = min((fmean(verdicts[first]), name) for name, verdicts in items.items() if verdicts[first])
    yield None, figures(pooled) + (f"; worst {worst} {share:.1%}" if len(items) > 1 else "")
