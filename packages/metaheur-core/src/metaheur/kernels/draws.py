"""Random draws inside kernels, where passing a `Generator` would cost 10 µs a call.

A stream is the one-word state of SplitMix64 (Steele, Lea and Flood 2014).
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from metaheur.kernels.compile import inlined

Stream: TypeAlias = NDArray[np.uint64]

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIXER, _SECOND_MIXER = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_11, _27, _30, _31, _32 = (np.uint64(shift) for shift in (11, 27, 30, 31, 32))


def new_stream(rng: np.random.Generator) -> Stream:
    """A stream that `rng`, and so the run's seed, decides."""
    return rng.integers(2**64, size=1, dtype=np.uint64)


@inlined
def _next_bits(stream: Stream) -> np.uint64:
    bits: np.uint64 = stream[0] + _STRIDE
    stream[0] = bits
    bits = (bits ^ (bits >> _30)) * _FIRST_MIXER
    bits = (bits ^ (bits >> _27)) * _SECOND_MIXER
    return bits ^ (bits >> _31)


@inlined
def uniform(stream: Stream) -> float:
    """A draw from [0, 1)."""
    return np.int64(_next_bits(stream) >> _11) * 2.0**-53


@inlined
def uniform_pair(stream: Stream) -> tuple[float, float]:
    """Two draws from [0, 1), of 32 bits each, for the price of one."""
    bits = _next_bits(stream)
    return np.uint32(bits >> _32) * 2.0**-32, np.uint32(bits) * 2.0**-32


@inlined
def below(stream: Stream, count: int) -> int:
    """One of 0, ..., count - 1."""
    return int(uniform(stream) * count)


@inlined
def another(stream: Stream, count: int, first: int, second: int, third: int) -> int:
    """One of 0, ..., count - 1 but the three given, which may repeat."""
    while True:
        drawn = below(stream, count)
        if drawn != first and drawn != second and drawn != third:
            return drawn


@inlined
def shuffle(stream: Stream, order: NDArray[np.int64]) -> None:
    """Permute `order` in place."""
    for i in range(order.size):
        k = below(stream, i + 1)
        order[i], order[k] = order[k], order[i]


def _density(x: float) -> float:
    return math.exp(-0.5 * x * x)


def _ziggurat_edges() -> NDArray[np.float64]:
    """The widths of 256 layers of equal area under the bell curve, from its base up, then 0."""
    tail = math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    area = _TAIL * _density(_TAIL) + tail
    edges = [area / _density(_TAIL), _TAIL]
    while len(edges) < 256:
        edges.append(math.sqrt(-2 * math.log(area / edges[-1] + _density(edges[-1]))))
    return np.array([*edges, 0.0])


#: Where the base layer of the ziggurat ends.
_TAIL = 3.6541528853610088
_EDGES = _ziggurat_edges()
_HEIGHTS = np.exp(-0.5 * _EDGES**2)


@inlined
def normal(stream: Stream) -> float:
    """A standard normal draw, by the ziggurat method (Marsaglia and Tsang 2000)."""
    while True:
        drawn = 256 * uniform(stream)
        layer = int(drawn)
        x: float = (2 * (drawn - layer) - 1) * _EDGES[layer]
        if abs(x) < _EDGES[layer + 1]:
            return x
        if layer == 0:
            while True:
                beyond = -math.log(1 - uniform(stream)) / _TAIL
                if -2 * math.log(1 - uniform(stream)) > beyond * beyond:
                    return math.copysign(_TAIL + beyond, x)
        height = _HEIGHTS[layer] + uniform(stream) * (_HEIGHTS[layer + 1] - _HEIGHTS[layer])
        if height < math.exp(-0.5 * x * x):
            return x


def levy_sigma(beta: float) -> float:
    """The scale of Mantegna's step for the exponent `beta`."""
    above = math.gamma(1 + beta) * math.sin(math.pi * beta / 2)
    under = math.gamma((1 + beta) / 2) * beta * 2 ** ((beta - 1) / 2)
    return float((above / under) ** (1 / beta))


#: The customary exponent, and its scale.
LEVY_BETA = 1.5
LEVY_SIGMA = levy_sigma(LEVY_BETA)


@inlined
def levy(stream: Stream, beta: float, sigma: float) -> float:
    """Mantegna's Lévy step; `sigma` is `levy_sigma(beta)`."""
    return sigma * normal(stream) * math.pow(abs(normal(stream)), -1 / beta)
