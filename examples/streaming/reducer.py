#!/usr/bin/env python3
"""A Hadoop Streaming reducer: lines come sorted by word, so each word's counts are next to each other."""

import itertools
import sys

pairs = (line.rstrip("\n").split("\t") for line in sys.stdin)
for word, group in itertools.groupby(pairs, key=lambda pair: pair[0]):
    print(word, sum(int(count) for _, count in group), sep="\t")
