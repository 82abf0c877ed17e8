#!/usr/bin/env python3
"""A Hadoop Streaming mapper: writes each word with a count of 1."""

import re
import sys

for line in sys.stdin:
    for word in re.findall(r"[^\W\d_]+", line):
        print(word, 1, sep="\t")
