"""Independent random numbers for each purpose, so that adding an artefact leaves the same genes and switches."""

import random
import zlib

import numpy as np


def scalar_stream(seed: int, *purpose: object) -> random.Random:
    return random.Random(repr((seed, *purpose)))


def array_stream(seed: int, *purpose: object) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64([seed, *(zlib.crc32(str(part).encode()) for part in purpose)]))
