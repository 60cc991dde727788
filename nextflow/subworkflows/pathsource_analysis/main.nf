// From graphs and a study to a report: a task for each method, shard and item of contrasts, gathered by study.

include { PATHSOURCE_PREPAREEXPRESSION } from '../../modules/pathsource/prepareexpression/main'
include { PATHSOURCE_SEMGSA            } from '../../modules/pathsource/semgsa/main'
include { PATHSOURCE_SOURCESET         } from '../../modules/pathsource/sourceset/main'
include { PATHSOURCE_FINDREGULATORS    } from '../../modules/pathsource/findregulators/main'
include { PATHSOURCE_SCORESAMPLES      } from '../../modules/pathsource/scoresamples/main'
include { PATHSOURCE_COMBINERESULTS    } from '../../modules/pathsource/combineresults/main'

// Return `[meta, files]` for an item of ch_studies, with `[]` for each absent file.
def nameStudyFiles(item) {
    def defaults = [statistics: [], regulons: [], signalling: [], orthologs: []]
    return [item[0], defaults + (item[4] ?: [:]) + [expression: item[1], samples: item[2], id_map: item[3]]]
}

// A task's inputs are independent of other contrasts, so -resume reuses it when contrasts are added or reordered.
// `meta.study` is the study's meta map.
def scatterTasks(ch_inputs, ch_contrasts, shards, usesNetworks) {
    return ch_inputs
        .combine(ch_contrasts, by: 0)
        .combine(channel.fromList((1..shards).toList()))
        .multiMap { meta, graphs, inputs, contrast, shard ->
            def isFile = contrast instanceof Path
            def id = [meta.id, isFile ? null : contrast.id, shard].findAll().join('.').replaceAll(/[^\w.-]/, '_').take(200)
            def options = (isFile ? [:] : contrast) + (inputs.statistics ? [statistics: true] : [:])
            // A prepared matrix records its ID map, which a task that gets --species must apply in the same way.
            def id_map = usesNetworks || inputs.statistics ? inputs.id_map : []
            study: [[id: id, study: meta], graphs, inputs.statistics ?: inputs.expression, inputs.samples, id_map]
            contrast: [options, isFile ? contrast : []]
            shard: "${shard}/${shards}".toString()
            networks: [inputs.regulons, inputs.signalling, inputs.orthologs]
        }
}

def countExpectedResults(inputs, contrastCount, methods, shards) {
    def perContrast = methods.intersect(['sem-gsa', 'source-set']).size() * shards + methods.count('find-regulators')
    return contrastCount * perContrast + (inputs.statistics ? 0 : methods.count('score-samples'))
}

workflow PATHSOURCE_ANALYSIS {
    take:
    ch_studies   // [meta, matrix, samples or [], id_map or []], then optionally [statistics:, regulons:, signalling:, orthologs:]
    ch_graphs    // [meta, graphs], with the study's meta
    ch_contrasts // [meta, a file of contrasts, or one as a map such as [id:, variable:, reference:, target:]], likewise
    methods      // a list of 'sem-gsa', 'source-set', 'find-regulators' and 'score-samples'
    shards       // the number of tasks for each item of contrasts, for sem-gsa and for source-set

    main:
    ch_files = ch_studies.map { item -> nameStudyFiles(item) }
    ch_matrices = ch_files.filter { _meta, inputs -> !inputs.statistics }
    PATHSOURCE_PREPAREEXPRESSION(ch_matrices.map { meta, inputs -> [meta, inputs.expression, inputs.samples, inputs.id_map] })
    ch_prepared = PATHSOURCE_PREPAREEXPRESSION.out.expression
        .join(ch_matrices)
        .map { meta, expression, inputs -> [meta, inputs + [expression: expression]] }
    ch_inputs = ch_graphs.join(ch_prepared.mix(ch_files.filter { _meta, inputs -> inputs.statistics ? true : false }))

    semgsa = scatterTasks(ch_inputs.filter { _item -> 'sem-gsa' in methods }, ch_contrasts, shards, false)
    PATHSOURCE_SEMGSA(semgsa.study, semgsa.contrast, semgsa.shard)

    sourceset = scatterTasks(ch_inputs.filter { _item -> 'source-set' in methods }, ch_contrasts, shards, false)
    PATHSOURCE_SOURCESET(sourceset.study, sourceset.contrast, sourceset.shard)

    regulators = scatterTasks(ch_inputs.filter { _item -> 'find-regulators' in methods }, ch_contrasts, 1, true)
    PATHSOURCE_FINDREGULATORS(regulators.study, regulators.contrast, regulators.networks)

    scores = ch_inputs
        .filter { _meta, _graphs, inputs -> 'score-samples' in methods && !inputs.statistics }
        .multiMap { meta, graphs, inputs ->
            study: [meta, graphs, inputs.expression, inputs.samples, inputs.id_map]
            networks: [inputs.regulons, inputs.orthologs]
        }
    PATHSOURCE_SCORESAMPLES(scores.study, scores.networks)

    // The count check skips a study with a failed task. Sorting keeps the task hash stable for -resume.
    ch_gathered = PATHSOURCE_SEMGSA.out.results
        .mix(PATHSOURCE_SOURCESET.out.results, PATHSOURCE_FINDREGULATORS.out.results)
        .map { meta, result -> [meta.study, result] }
        .mix(PATHSOURCE_SCORESAMPLES.out.results)
        .groupTuple()
        .join(ch_contrasts.groupTuple())
        .join(ch_files)
        .filter { _meta, results, contrasts, inputs -> results.size() == countExpectedResults(inputs, contrasts.size(), methods, shards) }
        .map { meta, results, _contrasts, _inputs -> [meta, results.toSorted()] }
    PATHSOURCE_COMBINERESULTS(ch_gathered.join(ch_graphs))

    emit:
    results    = PATHSOURCE_COMBINERESULTS.out.results       // [meta, [tables, networks, figures, report]]
    expression = PATHSOURCE_PREPAREEXPRESSION.out.expression // [meta, expression.parquet]
    versions   = PATHSOURCE_PREPAREEXPRESSION.out.versions.mix(
        PATHSOURCE_SEMGSA.out.versions,
        PATHSOURCE_SOURCESET.out.versions,
        PATHSOURCE_FINDREGULATORS.out.versions,
        PATHSOURCE_SCORESAMPLES.out.versions,
        PATHSOURCE_COMBINERESULTS.out.versions,
    )
}
