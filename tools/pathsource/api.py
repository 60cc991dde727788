"""The public Python functions. Each runs the same step as the command of its name."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from pathsource.core.results import Result, SampleScores
from pathsource.graphs.formats.graphml import serialise_graphs
from pathsource.graphs.loading import convert_to_networkx, load_pathways
from pathsource.graphs.options import SourceOptions
from pathsource.io.output import write_files
from pathsource.io.tables.reader import Source
from pathsource.keywords import expose_options
from pathsource.methods.registry import METHODS
from pathsource.pipeline import result_files
from pathsource.pipeline.sample_scoring import serialise_scores
from pathsource.steps import run_command, serialise_report

if TYPE_CHECKING:
    import networkx as nx

    from pathsource.summary import tables as summaries

type Summary = summaries.Summary  # an alias, so that a signature can be shown without that slow import
type Location = str | os.PathLike[str]
type Graph = nx.Graph[Any]
type Graphs = Location | Graph | Iterable[Graph] | Mapping[str, Graph]


@expose_options("run")
def run(**options: Any) -> Summary:
    """Run the whole analysis, from pathways and an expression matrix to the summary.

    The summary's tables are `pathways`, `genes`, `pathway_genes` and `modules`, each a DataFrame. With `out`,
    the files of `pathsource run` are written too, the report among them.
    """
    return run_command("run", options)


@expose_options("get-pathways")
def get_pathways(database: str | Sequence[str] | None = None, **options: Any) -> dict[str, Graph]:
    """Return a database's graphs for one `species` by pathway ID, with NCBI's gene IDs and symbols."""
    return convert_to_networkx(run_command("get-pathways", {"database": database, **options}))


@expose_options("kegg-to-graph")
def kegg_to_graph(kgml: Location | Sequence[Location] = (), **options: Any) -> dict[str, Graph]:
    """Return signed gene graphs by pathway ID, from KGML files or from KEGG for an `organism`."""
    return convert_to_networkx(run_command("kegg-to-graph", {"kgml": kgml, **options}))


@expose_options("prepare-expression")
def prepare_expression(expression: Source, samples: Source | None = None, **options: Any) -> pd.DataFrame:
    """Return the log values that the methods would analyse, genes by samples."""
    return run_command(
        "prepare-expression", {"expression": expression, "samples": samples, **options}
    ).to_frame()


@expose_options("moralize-triangulate")
def moralize_triangulate(
    graphs: Graphs, expression: Source | None = None, **options: Any
) -> dict[str, Graph]:
    """Return chordal, undirected graphs by pathway ID; with `expression`, of the measured genes alone."""
    return convert_to_networkx(
        run_command("moralize-triangulate", {"graphs": graphs, "expression": expression, **options})
    )


@expose_options("sem-gsa")
def sem_gsa(
    graphs: Graphs, expression: Source | None = None, samples: Source | None = None, **options: Any
) -> Result:
    """Test which pathways changed (SEMgsa).

    The result's tables are `pathways`, `genes` and `edges`. With `contrasts` and no `contrast_id`, a list of
    results is returned.
    """
    return run_command("sem-gsa", {"graphs": graphs, "expression": expression, "samples": samples, **options})


@expose_options("source-set")
def source_set(
    graphs: Graphs, expression: Source | None = None, samples: Source | None = None, **options: Any
) -> Result:
    """Find the genes where the change starts in each pathway (SourceSet).

    The result's tables are `pathways`, `genes` and `components`. With `contrasts` and no `contrast_id`, a
    list of results is returned.
    """
    return run_command(
        "source-set", {"graphs": graphs, "expression": expression, "samples": samples, **options}
    )


@expose_options("find-regulators")
def find_regulators(
    graphs: Graphs | None = None,
    expression: Source | None = None,
    samples: Source | None = None,
    **options: Any,
) -> Result:
    """Rank the transcription factors that mediate the change, and the causes upstream of them.

    The result's first table is `regulators`; `combine_results` derives the rank of causes from it. With
    `contrasts` and no `contrast_id`, or with `split_by`, a list of results is returned.
    """
    return run_command(
        "find-regulators", {"graphs": graphs, "expression": expression, "samples": samples, **options}
    )


@expose_options("score-samples")
def score_samples(
    graphs: Graphs, expression: Source, samples: Source | None = None, **options: Any
) -> SampleScores:
    """Return the tables `pathway_scores` and `regulator_scores`, with a column for each sample."""
    return run_command(
        "score-samples", {"graphs": graphs, "expression": expression, "samples": samples, **options}
    )


@expose_options("combine-results")
def combine_results(
    results: Iterable[Result | SampleScores | Location], graphs: Graphs | None = None, **options: Any
) -> Summary:
    """Merge results, or the outputs that hold them, into a summary such as `run` returns.

    Without `graphs`, the summary has no networks and its report no maps.
    """
    return run_command("combine-results", {"results": results, "graphs": graphs, **options})


@expose_options()
def read_graphs(path: Location) -> dict[str, Graph]:
    """Return the graphs, by pathway ID, in a file, directory or zip of GraphML, SIF, GMT, GPML or tables."""
    return convert_to_networkx(load_pathways(SourceOptions(graphs=path)))


@expose_options()
def write_graphs(graphs: Graphs, out: Location) -> None:
    """Write a GraphML file for each graph to the directory `out`, or to a zip if its name ends in `.zip`."""
    pathways = load_pathways(SourceOptions(graphs=graphs))
    is_chordal = any(pathway.triangulation for pathway in pathways)
    write_files(
        Path(out), serialise_graphs(pathways), "moralize-triangulate" if is_chordal else "kegg-to-graph"
    )


@expose_options()
def read_results(path: Location) -> list[Result]:
    """Return the results in the directory or zip that `sem-gsa`, `source-set` or `pathsource run` wrote."""
    return result_files.read_results(Path(path))


@expose_options()
def write_results(results: Result | SampleScores | Summary, out: Location) -> None:
    """Write to `out` the files that the matching command would; for a summary, these include the report."""
    if isinstance(results, Result):
        command = METHODS[results.provenance["method"]].command
        write_files(Path(out), result_files.serialise_result(results), command)
    elif isinstance(results, SampleScores):
        write_files(Path(out), serialise_scores(results), "score-samples")
    else:
        write_files(Path(out), serialise_report(results), "combine-results")
