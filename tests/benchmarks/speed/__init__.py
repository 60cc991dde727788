"""Speed and memory of every tool and interface. Run it with `python -m tests.benchmarks.speed`."""
