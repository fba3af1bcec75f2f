"""From the way that a reader writes a result, such as "Theorem 2", to the way that its id does."""

import re

SHORT = {
    "theorem": "thm",
    "proposition": "prop",
    "corollary": "cor",
    "lem": "lemma",
    "remark": "rem",
    "remarks": "rem",
    "example": "ex",
    "equation": "eq",
    "equations": "eq",
    "section": "sec",
    "§": "sec",
}


def spelled(name: str) -> str:
    return "-".join(SHORT.get(word, word) for word in re.findall(r"[a-z]+|\d+|§", name.lower()))


def cited(source: str) -> set[str]:
    """The places that a claim's source names: "Lemma 4, Remarks 1 to 3" has lemma-4 and rem-1 to rem-3."""
    places = {spelled(source)}
    for kind, numbers in re.findall(r"([A-Za-z]+) ((?:\d[\d.]*(?:, | and | to )?)+)", source):
        for first, last in re.findall(r"(\d[\d.]*)(?: to (\d+))?", numbers):
            each = range(int(first), int(last) + 1) if last else [first]
            places |= {spelled(f"{kind} {number}") for number in each}
    return places
