"""The discrete note's figure, and the cost of long sequences.

python examples/discrete_note.py [FIGURE.png]    draws the figure (needs matplotlib)
python examples/discrete_note.py --scaling       times 10⁴ and 10⁵ symbols
"""

import argparse
import timeit
import tracemalloc
from functools import partial

import numpy as np

from emverify import channel, solve
from emverify.instances import one_symbol

BLUE, ORANGE = "#1f6fb4", "#d9620f"


def continuous_map(r):
    """The most likely continuous symbol: the best root of the cost's derivative, which is a cubic."""
    shift = r + 2
    roots = np.roots([1, 20 * shift, 168 - 20 * shift**2, -160 * shift]).real
    return max(roots, key=lambda a: one_symbol(r, None).loglik([a]))


def draw(path):
    from matplotlib.figure import Figure

    example = one_symbol(-1.8, None)
    ranges = channel.wrong_ranges(example.channel, -1, preamble=example.preamble)
    print("EM from −1 is wrong on", " and ".join(f"({low:.10f}, {high:.10f})" for low, high in ranges))
    samples, coarse = np.linspace(-4, 0, 1001), np.linspace(-4, 0, 21)
    figure = Figure(figsize=(9, 6), layout="constrained")
    a, b, c, d = figure.subplots(2, 2).flat
    a.plot(samples, [one_symbol(r).first_guess()[0] for r in samples], color=BLUE)
    b.plot(samples, [solve(one_symbol(r), [-1]).params[0] for r in samples], color=ORANGE)
    b.axvspan(
        *ranges[0], color="0.88", label="wrong from\n{:.4f} to {:.4f}".format(*ranges[0]).replace("-", "−")
    )
    c.plot(coarse, [continuous_map(r) for r in coarse], color=BLUE, label="MAP")
    c.plot(
        coarse, [solve(one_symbol(r, None), [-1]).params[0] for r in coarse], "o", color=ORANGE, label="EM"
    )
    titles = ["(a) Discrete MAP", "(b) Discrete EM from −1", "(c) Continuous MAP and EM"]
    for axes, title in zip((a, b, c), titles, strict=True):
        axes.set(title=title, xlabel="received $r_1$", ylabel="estimate of $a_1$")
    for axes in (a, b):
        axes.set_yticks([-1, 0, 1])

    def cost(symbol):
        return -2 * example.loglik([symbol]) - np.log(2 * np.pi)

    symbols = np.linspace(-1.5, 1.5, 121)
    d.plot(symbols, [cost(symbol) for symbol in symbols], color="0.3")
    d.plot(-1, cost(-1), "o", color=ORANGE, label="discrete EM")
    d.plot(1, cost(1), "s", color=BLUE, label="discrete MAP")
    d.set(title="(d) MAP cost at $r_1$ = −1.8", xlabel="symbol $a_1$", ylabel="cost")
    b.legend(loc="center left", frameon=False, fontsize="small")
    c.legend(frameon=False)
    d.legend(frameon=False)
    figure.savefig(path, dpi=110)


def measure(call):
    """The best of five timings in milliseconds, and the peak of memory in megabytes."""
    seconds = min(timeit.repeat(call, number=1, repeat=5))
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{1e3 * seconds:.1f} ms, {peak / 1e6:.1f} MB"


def scaling():
    rng = np.random.default_rng(0)
    print("| Work | Symbols | Taps | 10⁴ symbols | 10⁵ symbols |\n|---|---|---|---|---|")
    for work, name, alphabet in [
        ("Five steps", "BPSK", channel.BPSK),
        ("Five steps", "QPSK", channel.QPSK),
        ("Five steps", "continuous, real", None),
        ("Neighbours", "BPSK", channel.BPSK),
    ]:
        for taps, correlation in [("independent", 0), ("Gauss-Markov", 0.99)]:
            link, cells = channel.Channel([1, 0.5, 0.2], 0.05, 0.05, correlation), []
            for length in (10_000, 100_000):
                received = link.transmit(rng.choice(alphabet or channel.BPSK, length), rng)
                problem = channel.Detection(received, link, alphabet)
                call = (
                    channel.better_neighbours if work == "Neighbours" else partial(solve, max_iter=5, tol=0)
                )
                cells.append(measure(partial(call, problem, problem.first_guess())))
            print("|", " | ".join([work, name, taps, *cells]), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("figure", nargs="?", default="discrete-note.png")
    parser.add_argument("--scaling", action="store_true")
    arguments = parser.parse_args()
    if arguments.scaling:
        scaling()
    else:
        draw(arguments.figure)
