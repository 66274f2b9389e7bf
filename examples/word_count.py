"""Prints the commonest words of the given files, or of this one."""

import re
import sys
from collections import Counter
from pathlib import Path

words: Counter[str] = Counter()
for name in sys.argv[1:] or [__file__]:
    words.update(re.findall(r"\w+", Path(name).read_text(encoding="utf-8").casefold()))

for word, count in words.most_common(10):
    print(f"{count:6} {word}")
