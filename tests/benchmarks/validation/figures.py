"""The figures of the validation page."""

import numpy as np
from matplotlib.figure import Figure

from pathsource.report.figures.palette import DOWN, MUTED, PRIMARY, UP
from tests.benchmarks.validation.calibration import RejectionRule

COLOURS = {"sem-gsa": DOWN, "source-set": PRIMARY, "semgraph": UP}


def plot_calibration(rows):
    """Plot the null rejection rate against the significance level, with bands of two standard errors."""
    figure = Figure(figsize=(6, 4), layout="constrained")
    levels = np.geomspace(1e-4, 0.5, 25)
    axes = figure.subplots()
    axes.loglog(levels, levels, color=MUTED, linestyle=":", label="exact")
    for method, colour in COLOURS.items():
        rejection_rate, error = np.transpose(
            [RejectionRule(method, "p_value", level).estimate_rate(rows) for level in levels]
        )
        axes.plot(levels, rejection_rate, color=colour, label=method)
        axes.fill_between(
            levels,
            rejection_rate - 2 * error,
            rejection_rate + 2 * error,
            color=colour,
            alpha=0.2,
            linewidth=0,
        )
    axes.set(xlabel="Level of the test", ylabel="Share of null pathways rejected", ylim=(3e-5, 1))
    axes.legend(frameon=False)
    return figure
