"""Symbol detection over a random channel."""

import numpy as np


class Detection:
    params = (["bpsk", "qpsk", "continuous"], ["independent", "gauss-markov"])
    param_names = ["symbols", "taps"]
    length = 5_000

    def setup(self, symbols, taps):
        try:
            from emverify import channel, solve
        except ImportError as error:
            raise NotImplementedError from error
        rng = np.random.default_rng(0)
        link = channel.Channel([1, 0.5, 0.2], 0.05, 0.05, 0.99 if taps == "gauss-markov" else 0)
        alphabet = channel.QPSK if symbols == "qpsk" else channel.BPSK
        received = link.transmit(rng.choice(alphabet, self.length), rng)
        self.problem = channel.Detection(received, link, None if symbols == "continuous" else alphabet)
        self.start, self.solve = self.problem.first_guess(), solve
        self.time_three_steps(symbols, taps)

    def time_three_steps(self, symbols, taps):
        self.solve(self.problem, self.start, max_iter=3, tol=0)


class Neighbours:
    def setup(self):
        example = Detection()
        example.setup("bpsk", "gauss-markov")
        from emverify.channel import better_neighbours

        self.problem, self.start, self.better_neighbours = example.problem, example.start, better_neighbours

    def time_better_neighbours(self):
        self.better_neighbours(self.problem, self.start)

    def track_steps_to_converge(self):
        from emverify import solve

        return solve(self.problem, self.start).iterations

    track_steps_to_converge.unit = "steps"
