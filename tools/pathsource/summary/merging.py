"""Merging of shards into complete results, after checking that they are compatible."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np
import pyarrow as pa

from pathsource.core.declaration import format_flag
from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list
from pathsource.core.options import Adjustment
from pathsource.core.results import STUDY_TABLES, Provenance, Result, describe_pathway_cautions
from pathsource.methods.registry import METHODS
from pathsource.stats.multiple_testing.adjustment import adjust_p_values
from pathsource.summary.causes import SummaryCause

_ADJUSTED_COLUMNS: dict[str, Adjustment] = {"p_adjusted": "bonferroni", "q_value": "bh"}
_DESCRIPTIVE_KEYS = ("heading", "meaning", "unit")  # sentences of a contrast's record, which are not compared
_SETTING_NAMES = {
    "tool_version": "the version of pathsource",
    "shard_count": "the number of shards",
    "pathways": "--pathway",
    "tested_effect": "the effect that they test",
    "samples": "their samples",
    "expression_values": "their expression values",
}


class Shard(NamedTuple):
    label: str  # its name in messages
    result: Result


class _Difference(NamedTuple):
    """A setting in which two results differ."""

    setting: str
    values: tuple[Any, Any] | None = None

    def __str__(self) -> str:
        if self.setting.endswith("_checksum"):
            return f"the {self.setting.removesuffix('_checksum')} checksum"
        values = " ({} and {})".format(*self.values) if self.values else ""
        return _SETTING_NAMES.get(self.setting, format_flag(self.setting)) + values * (len(values) <= 100)


def merge_shards(shards: Iterable[Shard]) -> dict[str, dict[str, Result]]:
    """Return complete results by sorted contrast ID and by method, adjusted across all their pathways."""
    groups: defaultdict[str, defaultdict[str, list[Shard]]] = defaultdict(lambda: defaultdict(list))
    for shard in sorted(shards, key=lambda shard: (shard.result.provenance["shard"], shard.label)):
        provenance = shard.result.provenance
        groups[provenance["contrast"]["id"]][provenance["method"]].append(shard)
    if not groups:
        raise InputError(
            "there is no result to combine. Give the results of at least one method.", SummaryCause.NO_RESULTS
        )
    for contrast, methods in groups.items():
        for method, group in methods.items():
            _check_complete(group, f"{METHODS[method].title}, contrast {contrast}")
        for first, second in pairwise(methods.values()):
            _check_same_study(first[0], second[0], contrast)
    return {
        contrast: {
            name: _merge_results([shard.result for shard in methods[name]])
            for name in METHODS
            if name in methods
        }
        for contrast, methods in sorted(groups.items())
    }


def _collect_settings(provenance: Provenance) -> dict[str, Any]:
    """Return the settings that must be equal between the shards of one result."""
    return {
        "tool_version": provenance["tool_version"],
        **{f"{name}_checksum": value for name, value in provenance["checksums"].items()},
        **_get_contrast_settings(provenance),
        **provenance["options"],
        "shard_count": provenance["shard"][1],
    }


def _get_contrast_settings(provenance: Provenance) -> dict[str, Any]:
    return {key: value for key, value in provenance["contrast"].items() if key not in _DESCRIPTIVE_KEYS}


def _find_difference(first: Mapping[str, Any], second: Mapping[str, Any]) -> _Difference | None:
    for key in {**first, **second}:
        if first.get(key) != second.get(key):
            return _Difference(key, (first.get(key), second.get(key)))
    return None


def _check_complete(shards: Sequence[Shard], description: str) -> None:
    first = shards[0]
    settings = _collect_settings(first.result.provenance)
    for shard in shards[1:]:
        if difference := _find_difference(settings, _collect_settings(shard.result.provenance)):
            raise InputError(
                f"{first.label} and {shard.label} ({description}) differ in {difference}. Run all shards "
                "with the same inputs and options, or give each analysis its own --contrast-id.",
                SummaryCause.SHARDS_DIFFER,
                setting=difference.setting,
            )
    shard_count = settings["shard_count"]
    occurrences = Counter(shard.result.provenance["shard"][0] for shard in shards)
    number, count = occurrences.most_common(1)[0]
    if count > 1:
        labels = [shard.label for shard in shards if shard.result.provenance["shard"][0] == number]
        raise InputError(
            f"shard {number}/{shard_count} of {description} is repeated. Give it once; it is in "
            f"{format_name_list(labels)}.",
            SummaryCause.REPEATED_SHARD,
            labels=labels,
        )
    if missing := [number for number in range(1, shard_count + 1) if number not in occurrences]:
        raise InputError(
            f"shard {format_name_list(f'{number}/{shard_count}' for number in missing)} of {description} is "
            "missing. Give every shard: the adjustment across pathways needs them all. The results are "
            f"{format_name_list(shard.label for shard in shards)}.",
            SummaryCause.MISSING_SHARD,
            shards=missing,
        )


def _check_same_study(first: Shard, second: Shard, contrast: str) -> None:
    if difference := _find_study_difference(first.result, second.result):
        raise InputError(
            f"{first.label} and {second.label} both hold contrast {contrast}, but differ in {difference}. "
            "Run both methods on the same study, or give each its own --contrast-id.",
            SummaryCause.STUDIES_DIFFER,
            setting=difference.setting,
        )


def _find_study_difference(first: Result, second: Result) -> _Difference | None:
    """Compare the hypotheses and data of two methods, whose options, graphs and input formats may differ."""
    first_contrast, second_contrast = (
        _get_contrast_settings(result.provenance) for result in (first, second)
    )
    for key in ("variable", "reference", "target"):
        if first_contrast[key] != second_contrast[key]:
            return _Difference(key, (first_contrast[key], second_contrast[key]))
    if _identify_effect(first) != _identify_effect(second):
        return _Difference("tested_effect")
    if not first["samples"][["sample", "group"]].equals(second["samples"][["sample", "group"]]):
        return _Difference("samples")
    if first_contrast != second_contrast or first.has_enrichment != second.has_enrichment:
        return None  # the genes were fitted with different models
    table, column = ("measured", "log_fc") if first.provenance["term_df"] == 1 else ("gene_tests", "t")
    genes = first[table].merge(second[table], on="gene_id")
    is_equal = np.allclose(genes[f"{column}_x"], genes[f"{column}_y"], atol=1e-6, equal_nan=True)
    return None if is_equal else _Difference("expression_values")


def _identify_effect(result: Result) -> tuple[Any, ...]:
    """Return the tested term, its levels and, unless it compares two groups, its column."""
    record = result.provenance
    column = None if record["is_two_groups"] else result.tables["samples"]["quantity"].to_pylist()
    return record["term"], record["term_df"], record["levels"], column


def _merge_results(shards: Sequence[Result]) -> Result:
    first = shards[0]
    tables = {
        name: table if name in STUDY_TABLES else _concatenate_tables([shard.tables[name] for shard in shards])
        for name, table in first.tables.items()
    }
    cautions = []
    if "pathways" in tables:
        pathways = tables["pathways"]
        for name, adjustment in _ADJUSTED_COLUMNS.items():
            adjusted = pa.array(adjust_p_values(pathways["p_value"].to_numpy(), adjustment), from_pandas=True)
            pathways = pathways.set_column(pathways.schema.get_field_index(name), name, adjusted)
        tables["pathways"] = pathways
        cautions = describe_pathway_cautions(pathways)
    record = {key: value for key, value in first.provenance.items() if key in Provenance.__annotations__}
    notes = [note for shard in shards for note in shard.provenance["notes"]]
    record |= {
        "shard": [1, 1],
        "notes": list(dict.fromkeys(notes + cautions)),
        "cautions": list(dict.fromkeys(first.provenance["cautions"] + cautions)),
    }
    return Result(tables, cast(Provenance, record))


def _concatenate_tables(parts: Sequence[pa.Table]) -> pa.Table:
    """Concatenate and sort by pathway ID. The sort is stable, so each pathway's rows keep their order."""
    return parts[0] if len(parts) == 1 else pa.concat_tables(parts).sort_by("pathway_id")
