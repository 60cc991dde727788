"""The kernels of the path model: regressions on parents, and the step of RICF."""

import math

from pathsource.core.arrays import Bools, Floats, Ints
from pathsource.stats.compiled import compile_kernel


@compile_kernel
def fit_regressions(
    unit_rows: Floats,
    shrinkage: float,
    parents: Bools,
    members: Ints,
    system: Floats,
    slopes: Floats,
    variances: Floats,
) -> None:
    """Fill `slopes` (p, p), and reduce `variances` (p,), from the shrunk correlations of `unit_rows` (p, n).

    For c parents, `members` needs c + 1 elements and `system` the shape (m + 1, m), where m = min(c, n):
    with more parents than samples, the Woodbury identity reduces the system to n equations.
    """
    variable_count, sample_count = unit_rows.shape
    weight = 1 - shrinkage
    solution = system[len(system) - 1]
    for child in range(variable_count):
        count = 0
        for variable in range(variable_count):
            members[count] = variable
            count += parents[child, variable]
        response = unit_rows[child]
        if count <= sample_count:
            for i in range(count):
                for j in range(i):
                    system[i, j] = weight * _multiply(
                        unit_rows[members[i]], unit_rows[members[j]], sample_count
                    )
                system[i, i] = 1
                solution[i] = weight * _multiply(unit_rows[members[i]], response, sample_count)
        else:
            for i in range(sample_count):
                for j in range(i + 1):
                    system[i, j] = shrinkage * (i == j)
                for position in range(count):
                    row = unit_rows[members[position]]
                    factor = weight * row[i]
                    for j in range(i + 1):
                        system[i, j] += factor * row[j]
                solution[i] = weight * response[i]
        _solve_in_place(system, solution, min(count, sample_count))
        for i in range(count):
            row = unit_rows[members[i]]
            slope = solution[i] if count <= sample_count else _multiply(row, solution, sample_count)
            slopes[child, members[i]] = slope
            variances[child] -= slope * weight * _multiply(row, response, sample_count)


@compile_kernel
def refit_gene(
    gene: int,
    parents: Ints,
    spouses: Ints,
    correlations: Floats,
    residual_map: Floats,
    errors: Floats,
    precision: Floats,
    cross: Floats,
    scatter: Floats,
    system: Floats,
    vector: Floats,
) -> None:
    """Regress `gene` on its `parents` and on the pseudo-variables of its `spouses`, in a district of d genes.

    `correlations` is (u, u), with the district first. The next five arguments are updated: I - paths (d, u),
    the error covariance (d, d), its inverse, and the residuals' sample covariances with the variables (d, u)
    and with each other (d, d). For m regressors, `system` needs the shape (m + 2, m), and `vector` is (d,).
    """
    size = len(errors)
    offset = len(parents)
    count = offset + len(spouses)
    solution = system[len(system) - 1]
    moments = system[len(system) - 2]  # of the regressors with the gene
    for other in range(size):
        vector[other] = precision[gene, other]
    _add_outer_product(precision, vector, -1 / vector[gene])  # leaves that of the other genes' errors

    for i in range(offset):
        for j in range(i + 1):
            system[i, j] = correlations[parents[i], parents[j]]
        solution[i] = moments[i] = correlations[parents[i], gene]
    for i in range(offset, count):
        weights = precision[spouses[i - offset]]  # of the residuals in this pseudo-variable
        for j in range(offset):
            system[i, j] = _multiply_column(weights, cross, parents[j])
        for other in range(size):
            vector[other] = _multiply(weights, scatter[other], size)
        for j in range(offset, i + 1):
            system[i, j] = _multiply(vector, precision[spouses[j - offset]], size)
        solution[i] = moments[i] = _multiply_column(weights, cross, gene)
    _solve_in_place(system, solution, count)
    variance = 1 - _multiply(solution, moments, count)

    for variable in range(len(correlations)):
        cross[gene, variable] = correlations[gene, variable]
    for i in range(offset):
        residual_map[gene, parents[i]] = -solution[i]
        _add_multiple(cross[gene], correlations[parents[i]], -solution[i])
    for other in range(size):
        scatter[gene, other] = scatter[other, gene] = _multiply(
            cross[gene], residual_map[other], len(correlations)
        )
        vector[other] = 0
    for i in range(offset, count):
        errors[gene, spouses[i - offset]] = errors[spouses[i - offset], gene] = solution[i]
        _add_multiple(vector, precision[spouses[i - offset]], solution[i])
    errors[gene, gene] = variance
    for i in range(offset, count):
        errors[gene, gene] += vector[spouses[i - offset]] * solution[i]
    vector[gene] = -1
    _add_outer_product(precision, vector, 1 / variance)


@compile_kernel
def _add_multiple(target: Floats, source: Floats, factor: float) -> None:
    for index in range(len(target)):
        target[index] += factor * source[index]


@compile_kernel
def _add_outer_product(matrix: Floats, vector: Floats, factor: float) -> None:
    for row in range(len(matrix)):
        _add_multiple(matrix[row], vector, factor * vector[row])


@compile_kernel
def _multiply_column(vector: Floats, matrix: Floats, column: int) -> float:
    total = 0.0
    for row in range(len(vector)):
        total += vector[row] * matrix[row, column]
    return total


@compile_kernel
def _multiply(first: Floats, second: Floats, length: int) -> float:
    """Return the inner product of the first `length` elements."""
    total = 0.0
    for index in range(length):
        total += first[index] * second[index]
    return total


@compile_kernel
def _solve_in_place(lower: Floats, solution: Floats, size: int) -> None:
    """Solve the positive definite system in the triangle `lower`, by Cholesky's method, for `solution`."""
    for i in range(size):
        for j in range(i):
            lower[i, j] = (lower[i, j] - _multiply(lower[i], lower[j], j)) / lower[j, j]
        lower[i, i] = math.sqrt(lower[i, i] - _multiply(lower[i], lower[i], i))
        solution[i] = (solution[i] - _multiply(lower[i], solution, i)) / lower[i, i]
    for i in range(size - 1, -1, -1):
        solution[i] /= lower[i, i]
        for j in range(i):
            solution[j] -= lower[i, j] * solution[i]
