"""The methods that have a command. The first pathway method that ran decides whether a pathway changed."""

from pathsource.methods import regulators, semgsa, sourceset
from pathsource.methods.method import PathwayMethod, StudyMethod

_REGISTERED: list[PathwayMethod | StudyMethod] = [
    semgsa.METHOD,
    sourceset.METHOD,
    regulators.METHOD,
]

METHODS = {method.name: method for method in _REGISTERED}
