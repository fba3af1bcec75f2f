"""Every claim, one to a file: its statement, strategies, properties and counterexamples.

The docstring of each folder is its title, and its `CLAIMS` lists its ids in order.
"""

GROUPS = {
    "The proximal paper": (
        "section_2_3_background",
        "section_4_5_divergences",
        "section_6_abstract_convergence",
        "section_7_constrained_em",
        "section_8_alternating_projections",
        "section_9_general_families",
        "section_10_examples",
    ),
    "The discrete note": ("discrete_note",),
    "The rest of EM's theory": ("classical", "literature"),
    "The library's promises": (
        "solver_promises",
        "problem_promises",
        "channel_promises",
    ),
}
