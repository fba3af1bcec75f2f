"""How an oracle says that it could not tell."""


class InconclusiveError(Exception):
    """The oracle's own search or quadrature fell short, which says nothing against a claim."""

    def __init__(self, need: str) -> None:
        super().__init__(f"could not tell: needs {need}")
