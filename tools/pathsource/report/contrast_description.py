"""Text descriptions of contrasts."""

from typing import Any, NamedTuple

from pathsource.core.messages import format_count
from pathsource.core.results import Provenance
from pathsource.report.formatting import join_names
from pathsource.summary.tables import ContrastSummary

_MAX_NAMED_LEVELS = 8
_MEASUREMENTS = {"counts": "transcripts", "intensities": "abundance", "methylation": "methylation"}


class ContrastDescription(NamedTuple):
    """The text fragments that describe one contrast."""

    title: str  # "treated compared with control"
    qualifier: str  # the covariates, and the contrast ID if the heading is not unique
    samples: str  # "4 treated and 4 control samples"
    positive_meaning: str  # of a positive fold change; empty for an unsigned term
    unit: str  # of a fold change: "per unit of dose", or empty
    value_type: str  # of the input, as in --values; empty if not recorded
    is_log2: bool  # False if the base of the input's logarithms is unknown
    has_samples: bool  # False for a table of gene statistics
    has_fold_changes: bool  # False for an unsigned term, or a ranked list
    subjects: str  # a sentence on how the samples of one subject were modelled, or empty
    fixed_correlation: float | None  # between genes; assumed where there are no samples

    @property
    def heading(self) -> str:
        return ", ".join(filter(None, [self.title, self.qualifier]))

    @property
    def is_methylation(self) -> bool:
        return self.value_type == "methylation"

    @property
    def measurement(self) -> str:
        """Return the noun for what was measured of a gene."""
        return _MEASUREMENTS.get(self.value_type, "transcripts (or proteins, if those were measured)")

    @property
    def scale(self) -> str:
        return "M-value" if self.is_methylation else "log2" if self.is_log2 else "log"

    @property
    def effect_name(self) -> str:
        return f"{self.scale} {'difference' if self.is_methylation else 'fold change'}"

    @property
    def effect_abbreviation(self) -> str:
        return "ΔM" if self.is_methylation else f"{self.scale} FC"

    @property
    def fold_change(self) -> str:
        return f"{self.effect_name} {self.unit}".strip()

    @property
    def value_format(self) -> str:
        """Return the key of formatting.FORMATTERS for fold changes."""
        return "slope" if self.unit else "signed"

    @property
    def introduction(self) -> str:
        sentences = [f"{self.samples[0].upper()}{self.samples[1:]}.", self.subjects]
        if self.has_fold_changes:
            subject = "methylation that is " * self.is_methylation
            units = "" if self.is_log2 or self.is_methylation else " (in the input’s log units)"
            meaning = f"{subject}{self.positive_meaning}"
            sentences.append(f"“Up” and a positive {self.effect_name}{units} mean {meaning}.")
        elif self.positive_meaning:
            sentences.append(f"“Up” means {self.positive_meaning}. The table has no fold changes.")
        elif self.has_samples:
            sentences.append("Any difference among the levels counts, so there is no one direction.")
        else:
            sentences.append("Its statistics have no direction.")
        if self.fixed_correlation is not None:
            sentences.append(f"A fixed correlation of {self.fixed_correlation:g} between genes was assumed.")
        return " ".join(filter(None, sentences))


def describe_contrast(comparison: ContrastSummary) -> ContrastDescription:
    provenance = comparison.study.provenance
    contrast = provenance["contrast"]
    processing = provenance["processing"]
    log_fcs = comparison.study.tables["measured"]["log_fc"]
    return ContrastDescription(
        contrast["heading"],
        describe_adjustment(contrast),
        _describe_samples(provenance),
        contrast["meaning"] or "",
        contrast["unit"],
        processing.get("values", ""),
        processing.get("is_log2", True),
        bool(provenance["levels"]),
        bool(contrast["meaning"]) and log_fcs.null_count < len(log_fcs),
        _describe_subjects(processing),
        processing.get("fixed_correlation"),
    )


def _describe_samples(provenance: Provenance) -> str:
    level_sizes = list(zip(provenance["levels"], provenance["group_sizes"], strict=True))
    if not level_sizes:
        program = provenance["processing"].get("statistics_program")
        return f"a table of gene statistics{f' from {program}' if program else ''}"
    noun = "subject" if provenance["processing"].get("subject_model") == "averaged" else "sample"
    if provenance["is_two_groups"]:
        return join_names([f"{size:,} {level}" for level, size in level_sizes[::-1]]) + f" {noun}s"
    total = format_count(sum(provenance["group_sizes"]), noun)
    if len(level_sizes) > _MAX_NAMED_LEVELS:
        return total
    return f"{total} ({'; '.join(f'{level}: {size:,}' for level, size in level_sizes)})"


def _describe_subjects(processing: dict[str, Any]) -> str:
    if "subject_model" not in processing:
        return ""
    subjects = f"{format_count(processing['subject_count'], 'subject')} ({processing['subject']})"
    if processing["subject_model"] == "averaged":
        return f"The {subjects} were the units of analysis; their repeated samples were averaged."
    return f"Samples were compared within each of {subjects}."


def describe_adjustment(contrast: dict[str, Any]) -> str:
    """Describe the formula and covariates of `contrast`; return an empty string if it has neither."""
    names = list(dict.fromkeys([*contrast["covariates"], *contrast["numeric_covariates"]]))
    model = [f"in the model {contrast['formula']}"] if contrast["formula"] else []
    return ", ".join([*model, f"allowing for {join_names(names)}"] if names else model)


def describe_contrasts(comparisons: tuple[ContrastSummary, ...]) -> list[ContrastDescription]:
    """Describe each contrast, appending the contrast ID to duplicate headings."""
    descriptions = [describe_contrast(comparison) for comparison in comparisons]
    headings = [description.heading for description in descriptions]
    return [
        description._replace(qualifier=f"{description.qualifier} ({comparison.id})".strip())
        if headings.count(description.heading) > 1
        else description
        for description, comparison in zip(descriptions, comparisons, strict=True)
    ]
