"""What ccache did."""

import subprocess
from collections import Counter


def compiled(matrix):
    """How many files were compiled, and how many taken from ccache, since this was last asked."""
    text = subprocess.run(["ccache", "--print-stats"], env=matrix.env, capture_output=True, text=True).stdout
    subprocess.run(["ccache", "--zero-stats"], env=matrix.env, check=True, capture_output=True)
    counts = Counter({name: int(value) for name, value in map(str.split, text.splitlines())})
    return counts["cache_miss"], counts["direct_cache_hit"] + counts["preprocessed_cache_hit"]
