"""The check as pytest items, one for each law."""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any

from emverify.laws.runner import check
from emverify.laws.subject import Subject


def law_tests(*arguments: Any, **options: Any) -> Callable[[str], None]:
    """`test_em = law_tests(step, loglik, make)` in a test file. It takes the arguments of `check`.

    The check runs once, with the first item. A law that stays undecided fails its item, so that it cannot be
    taken for a pass. After a failure the other items are skipped: there is one root cause.
    """
    import pytest

    given = inspect.signature(check).bind(*arguments, **options).arguments
    declared = {name: given[name] for name in Subject.__dataclass_fields__ if given.get(name) is not None}
    run = cache(lambda: check(*arguments, **options))

    @pytest.mark.parametrize("law", Subject(**declared).laws)
    def test(law: str) -> None:
        report = run()
        if report.finding and report.finding.law != law:
            pytest.skip(f"the law {report.finding.law!r} failed first")
        if report.laws[law].outcome != "pass":
            pytest.fail(str(report), pytrace=False)

    return test
