"""EM for a sequence of symbols sent over a random channel with intersymbol interference."""

from emverify.channel.detection import BPSK, QPSK, Detection
from emverify.channel.enumeration import Conditions, Landscape, landscape, zangwill
from emverify.channel.fading import Channel, Taps
from emverify.channel.neighbours import Neighbour, better_neighbours
from emverify.channel.ranges import wrong_ranges

__all__ = [
    "BPSK",
    "QPSK",
    "Channel",
    "Conditions",
    "Detection",
    "Landscape",
    "Neighbour",
    "Taps",
    "better_neighbours",
    "landscape",
    "wrong_ranges",
    "zangwill",
]
