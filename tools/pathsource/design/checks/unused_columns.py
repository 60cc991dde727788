"""The columns of a sample sheet that a design omits: detection of subjects, and checks for confounders.

The values show whether a column matters. Only its header and labels tell a technical batch from a consequence
of the tested term.
"""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from statistics import mode

import numpy as np
import pyarrow as pa
from scipy import sparse

from pathsource.core.arrays import Floats
from pathsource.core.design import Design
from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.core.notes import NoteCollector
from pathsource.core.options import Contrast
from pathsource.design.causes import DesignCause
from pathsource.design.sheet import SampleSheet
from pathsource.design.sheet_columns import find_column
from pathsource.design.subjects import (
    Units,
    add_factor,
    build_units,
    build_within_units,
    index_levels,
    is_estimable_within,
    is_nested,
    varies_within,
)
from pathsource.io.tables.cells import is_missing, normalise_header
from pathsource.io.tables.numbers import is_numeric
from pathsource.stats.variance_components import ColumnEffect, ResidualStructure, build_indicators

MAX_P_VALUE = 0.01
MIN_DESIGN_EFFECT = 1.2  # raises a false positive rate of 5% to over 7%
MIN_PAIRED_SUBJECTS = 3  # to be detected; two would leave a test one degree of freedom
MIN_F_RATIO = 2  # of a column that explains much of the variance

_SUBJECT_WORD = re.compile(
    r"(subj(ect)?|patient|donor|individual|participant|person|animal|mouse|rat|plant|line|clone|litter)(id)?"
)
_BATCH_WORD = re.compile(
    r"\w*(batch|flowcell)\w*|(seq(uencing)?|lib(rary)?|rna|ms|tmt)?(run|lane|plate|chip|slide|sentrix|pool|plex"
    r"|kit|lot|prep(aration)?|date|round|operator|technician|lab(oratory)?|facility|cent(er|re)|instrument"
    r"|machine|scanner|sequencer|platform|chemistry|extraction|isolation|processing|experiment)s?"
    r"(id|no|number|date|day)?"
)
_DATE = re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])(\d\d?|[A-Za-z]{3})\2(\d\d){1,2}\b")


@dataclass(frozen=True, eq=False)
class UnusedColumn:
    name: str
    labels: list[str]  # (n,); empty where missing
    is_ignored: bool

    @cached_property
    def words(self) -> list[str]:
        return _split_words(self.name)

    @property
    def is_subject_name(self) -> bool:
        """Return whether the header names a subject, as `donor_id` does and `donor_age` does not."""
        words = [word for word in self.words if word not in ("id", "name", "no", "number", "code")]
        return bool(words and _SUBJECT_WORD.fullmatch(words[-1]))

    @cached_property
    def is_batch(self) -> bool:
        """Return whether the header or every label names a technical batch, as `run2` or a date does."""
        return _has_batch_word(self.name) or all(
            _DATE.match(label) or _has_batch_word(label) for label in set(self.labels) - {""}
        )

    @cached_property
    def quantity(self) -> Floats | None:
        """Return the centred numbers, 0 where missing, or None if the column is categorical."""
        cells = [label.replace(",", ".") for label in self.labels]
        if self.is_subject_name or self.is_batch or not is_numeric(pa.array([*filter(None, cells)])):
            return None
        try:
            numbers = np.array([cell or "nan" for cell in cells], dtype=float)
        except ValueError:
            return None
        finite = numbers[np.isfinite(numbers)]
        if len(np.unique(finite)) <= 2:
            return None
        return np.where(np.isfinite(numbers), numbers - finite.mean(), 0) / np.ptp(finite)

    def select_units(self, units: Units) -> UnusedColumn:
        """Return this column with the most frequent label of each subject."""
        labels = [mode(sorted(self.labels[index] for index in indices)) for indices in units.members]
        return replace(self, labels=labels)


def list_unused_columns(sheet: SampleSheet, contrast: Contrast, design: Design) -> list[UnusedColumn]:
    """Return the columns of `sheet` that vary in the samples of `design`, and that it does not use."""
    ignored = {
        find_column(sheet, name, "Correct its name in --ignore-columns.") for name in contrast.ignore_columns
    }
    terms = [contrast.variable, *design.covariates, contrast.subject or ""]
    used = {normalise_header(name) for term in terms for name in (term, *term.split(":"))}
    columns = []
    for index, name in enumerate(sheet.header):
        cells = (sheet.rows[sample][index] for sample in design.samples)
        labels = ["" if is_missing(cell) else cell for cell in cells]
        if normalise_header(name) not in used and len(set(labels)) > 1 and tuple(labels) != design.samples:
            columns.append(UnusedColumn(name, labels, index in ignored))
    return sorted(columns, key=lambda column: column.name)


def detect_subjects(
    columns: Sequence[UnusedColumn], design: Design, values: Floats, is_trend: bool
) -> tuple[str, Units] | None:
    """Return the header and units of the column that nests correlated samples, if there is one.

    Columns are tested from the finest to the coarsest, each on the means of the last one accepted, so that
    libraries give way to their patients. `values` has shape (genes, n).
    """
    candidates = [
        (column, units)
        for column in columns
        if not column.is_ignored and (units := _build_candidate_units(column, columns, design, is_trend))
    ]
    candidates.sort(key=lambda pair: (-len(pair[1].design.samples), not pair[0].is_subject_name))
    accepted: tuple[str, Units] | None = None
    structure = None
    for column, units in candidates:
        level_indices = units.subject_indices
        if accepted:
            finer = accepted[1]
            if not is_nested(list(finer.subject_indices), list(level_indices)):
                continue
            level_indices = level_indices[np.unique(finer.subject_indices, return_index=True)[1]]
            structure = ResidualStructure(finer.average(values, None)[0], finer.design)
        structure = structure or ResidualStructure(values, design)
        effect = structure.measure_effect(build_indicators(level_indices))
        if effect.p_value < MAX_P_VALUE and (column.is_subject_name or effect.f >= MIN_F_RATIO):
            accepted = column.name, units
    return accepted


def detect_paired_subjects(
    columns: Sequence[UnusedColumn], ignored_names: Sequence[str], design: Design, values: Floats
) -> tuple[str, Units] | None:
    """Return the header and units of subjects in several groups whose replicates share a response.

    The subjects are a covariate or one of `columns`, under a header that names subjects.
    """
    ignored = set(map(normalise_header, ignored_names))
    covariates = [
        UnusedColumn(name, list(labels), normalise_header(name) in ignored)
        for name, labels in design.factors.items()
    ]
    for column in (*covariates, *columns):
        is_candidate = column.is_subject_name and not column.is_ignored and all(column.labels)
        if not (is_candidate and len(set(column.labels)) >= MIN_PAIRED_SUBJECTS):
            continue
        try:
            blocked = add_factor(design, column.name, column.labels)
            units = build_within_units(blocked, column.name) if varies_within(design, column.labels) else None
        except InputError:
            continue
        if units:
            effect = ResidualStructure(values, blocked).measure_effect(
                build_indicators(units.subject_indices)
            )
            if effect.p_value < MAX_P_VALUE and effect.design_effect >= MIN_DESIGN_EFFECT:
                return column.name, units
    return None


def check_confounders(
    columns: Sequence[UnusedColumn], design: Design, values: Floats, label: str, notes: NoteCollector
) -> list[str]:
    """Reject a technical batch that biases the test, and add a caution for any other column that does.

    Return the names of the categorical `columns` that explain much of the variance of `values`, (genes, n).
    `label` names the sheet in messages.
    """
    columns = [column for column in columns if len(set(column.labels)) > 1]
    if not columns:
        return []
    structure = ResidualStructure(values, design)
    effects = {column: structure.measure_effect(_encode_column(column)) for column in columns}
    effects = {column: effect for column, effect in effects.items() if effect.p_value < MAX_P_VALUE}
    confounders = sorted(
        (
            column
            for column, effect in effects.items()
            if not column.is_ignored
            and effect.design_effect >= MIN_DESIGN_EFFECT
            and not is_nested(design.groups, column.labels)
        ),
        key=lambda column: -effects[column].design_effect,
    )
    strong = [column for column, effect in effects.items() if effect.f >= MIN_F_RATIO]
    for column in confounders:
        if column.is_batch and column in strong and is_estimable_within(design, column.labels):
            raise _build_batch_error(label, column.name, effects[column])
    if confounders:
        notes.add_caution(
            "Unbalanced across the groups, associated with expression, and not in the model: "
            f"{format_name_list([column.name for column in confounders], 10)}. Unless that is a consequence "
            "of what is tested, it can cause false findings. Name such a column in --covariates, "
            "--numeric-covariates or --subject, or else in --ignore-columns."
        )
    if aliases := [
        column.name
        for column in columns
        if (column.is_batch or column.is_subject_name)
        and not column.is_ignored
        and all(column.labels)
        and len(set(column.labels)) < len(column.labels)
        and is_nested(design.groups, column.labels)
        and not is_estimable_within(design, column.labels)
    ]:
        notes.add_caution(
            f"Each group has a single value of {format_name_list(aliases, 10)}, so the findings may be due "
            "to that rather than to what is tested. If it only names the groups, add it to --ignore-columns."
        )
    return [column.name for column in strong if column.quantity is None]


def _split_words(text: str) -> list[str]:
    """Return the words of `text` in lower case, split at punctuation, digits and camel case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)]


def _has_batch_word(text: str) -> bool:
    words = _split_words(text)
    return any(map(_BATCH_WORD.fullmatch, [*words, *map("".join, pairwise(words))]))


def _encode_column(column: UnusedColumn) -> sparse.csr_array:
    if column.quantity is None:
        return build_indicators(index_levels(column.labels))
    return sparse.csr_array(column.quantity[:, None])


def _build_candidate_units(
    column: UnusedColumn, columns: Sequence[UnusedColumn], design: Design, is_trend: bool
) -> Units | None:
    """Return the units of `column` if it can identify subjects, with several in each group; else None."""
    labels = column.labels
    if column.is_subject_name:  # a sample without a subject is its own
        labels = [label or sample for label, sample in zip(labels, design.samples, strict=True)]
    if len(set(labels)) == len(labels) or is_nested(design.groups, labels):
        return None
    if column.is_subject_name:
        if varies_within(design, labels):
            return None
    elif not all(labels) or is_estimable_within(design, labels) or _is_combination(column, columns, design):
        return None
    try:
        units = build_units(design, labels)
    except InputError:
        return None
    return units if is_trend or min(units.design.sizes) > 1 else None


def _is_combination(column: UnusedColumn, columns: Sequence[UnusedColumn], design: Design) -> bool:
    """Return whether `column` only combines the groups with factors that are crossed with them."""
    crossed = [
        labels
        for labels in (*design.factors.values(), *(other.labels for other in columns))
        if is_nested(column.labels, labels)
        and len(set(zip(labels, design.groups, strict=True))) == len(set(labels)) * len(design.levels)
    ]
    return is_nested(list(zip(design.groups, *crossed, strict=True)), column.labels)


def _build_batch_error(label: str, name: str, effect: ColumnEffect) -> InputError:
    return InputError(
        f"the column {name!r} is unbalanced across the groups, and would cause false findings. Add "
        f"`--covariates {shlex.quote(name)}` to allow for it, or `--ignore-columns {shlex.quote(name)}` if "
        f"it is no batch. It is in {label}, and explains {effect.explained:.0%} of the residual variance.",
        DesignCause.UNMODELLED_BATCH,
        column=name,
        explained=effect.explained,
        design_effect=effect.design_effect,
    )
