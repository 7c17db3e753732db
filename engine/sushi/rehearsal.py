"""A summary's last steps need no mining, so a second core can compile them ahead of the first summary."""

import polars as pl

import sushi

if __name__ == "__main__":
    patterns = pl.DataFrame({"itemsets": [["a"], ["b"], ["a", "b"]], "count": [3, 2, 2]})
    sushi.summarize(sushi.mine(sushi.load(patterns, transactions=4)), k=1).to_frame()
