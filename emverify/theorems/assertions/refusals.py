"""Input that the library must refuse, and what the refusal must tell its reader."""

from collections.abc import Callable

from emverify.theorems.evidence import Evidence


def refusal(function: Callable[..., object], *arguments: object) -> str:
    """The message of the `ValueError` that the call raises. It is empty if the call is accepted."""
    try:
        function(*arguments)
    except ValueError as error:
        return str(error)
    return ""


def assert_states_limit(what: str, message: str, size: int, limit: int, evidence: Evidence) -> None:
    """A refusal gives the job's size and the limit. So a limit too large to reach is still seen exactly."""
    numbers = {word.strip(",.;:") for word in message.split()}
    evidence.that(
        f"{size:,} {what} are refused, with a limit of {limit:,}", {f"{size:,}", f"{limit:,}"} <= numbers
    )
