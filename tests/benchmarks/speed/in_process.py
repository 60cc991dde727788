"""Print the CPU seconds of the first call of a method on loaded DataFrames and networkx graphs."""

import sys
import time

import pandas as pd
from threadpoolctl import threadpool_limits

import pathsource

if __name__ == "__main__":
    name, graphs, expression, samples, reference = sys.argv[1:]
    function = getattr(pathsource, name)
    loaded = (
        pathsource.read_graphs(graphs),
        pd.read_table(expression, index_col=0),
        pd.read_table(samples, dtype=str),
    )
    with threadpool_limits(1):
        start = time.process_time()
        function(*loaded, reference=reference)
        print(time.process_time() - start)
