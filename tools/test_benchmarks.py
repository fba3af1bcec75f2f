"""asv's benchmarks under pytest-benchmark. With `--benchmark-disable` each runs once, as a smoke test."""

import math
from pathlib import Path

import pytest
from suite import discover, peak_bytes, seconds_in_new_process

CASES = discover(Path(__file__).parents[1] / "benchmarks")


@pytest.fixture
def call(case):
    try:
        with case.prepared() as call:
            yield call
    except NotImplementedError as reason:
        cause = reason.__cause__
        # "This commit predates the feature" is never true of the work tree: it means a misspelt name.
        if isinstance(cause, AttributeError) or str(getattr(cause, "name", "")).startswith("emverify"):
            raise
        pytest.skip(f"not applicable: {cause or reason}")


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_benchmark(case, call, benchmark):
    benchmark.group = case.name.partition("(")[0]
    if case.kind == "time":
        benchmark(call)
        return
    if case.kind == "timeraw":
        value = benchmark.pedantic(seconds_in_new_process, (call(),))
    else:
        value = benchmark.pedantic(call) if case.kind == "track" else benchmark.pedantic(peak_bytes, (call,))
    benchmark.extra_info.update(value=float(value), unit=case.benchmark.unit)
    assert math.isfinite(value)
