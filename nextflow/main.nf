#!/usr/bin/env nextflow

include { PATHSOURCE_GETPATHWAYS } from './modules/pathsource/getpathways/main'
include { PATHSOURCE_KEGGTOGRAPH } from './modules/pathsource/keggtograph/main'
include { PATHSOURCE_ANALYSIS    } from './subworkflows/pathsource_analysis/main'
include { checkParameters ; formatHelp ; splitList ; isFileGiven ; isSpeciesListed } from './pipeline/parameters'
include { findOutdirError ; publishResults ; publishStub ; mapPublishedFiles } from './pipeline/outdir'

def resolveOptionalFile(path) {
    return path ? file(path.toString()) : []
}

def findMatchingFiles(pattern) {
    return pattern ? files(pattern.toString(), type: 'any').toSorted() : []
}

// As `pathsource run` does: regulators wherever there are regulons, but never for methylation.
def selectMethods(parameters) {
    def hasDefaultRegulons = parameters.regulons == null && (isSpeciesListed(parameters, 'x-has-networks') || isFileGiven(parameters.orthologs) && (parameters.species || parameters.organism))
    def added = isFileGiven(parameters.regulons) || hasDefaultRegulons ? ['find-regulators'] : []
    def removed = parameters['values'] == 'methylation' ? ['find-regulators'] : []
    return (splitList(parameters.methods) + added + ['score-samples']).unique() - removed
}

workflow PATHSOURCE {
    main:
    parameters = params.collectEntries { name, value -> [name, value] }
    checkParameters(parameters)
    outdir = file(parameters.outdir.toString())
    checkOutdir = { names ->
        def message = workflow.stubRun ? null : findOutdirError(outdir, names)
        if (message) {
            error(message)
        }
    }
    checkOutdir.call(['manifest.json', 'report.html', 'pathways.tsv', 'genes.tsv'])

    meta = [id: 'study']
    gene_names = resolveOptionalFile(parameters.gene_names)
    networks = ['regulons', 'signalling', 'orthologs'].collectEntries { name -> [name, isFileGiven(parameters[name]) ? resolveOptionalFile(parameters[name]) : []] }
    mayTranslate = networks.orthologs || parameters.orthologs == null && isSpeciesListed(parameters, 'x-has-orthologs')
    if (parameters.kgml || parameters.organism) {
        source = PATHSOURCE_KEGGTOGRAPH([meta, findMatchingFiles(parameters.kgml), parameters.organism ?: '', gene_names])
    }
    else if (parameters.database || gene_names || mayTranslate) {
        source = PATHSOURCE_GETPATHWAYS([meta, splitList(parameters.database), resolveOptionalFile(parameters.graphs), gene_names, networks.orthologs])
    }
    else {
        source = null
    }
    ch_graphs = source ? source.graphs : channel.of([meta, resolveOptionalFile(parameters.graphs)])
    ch_steps = ch_graphs.map { study, graphs -> [study, source ? [graphs] : []] }

    other_files = networks + [statistics: resolveOptionalFile(parameters.statistics)]
    PATHSOURCE_ANALYSIS(
        channel.of([meta, findMatchingFiles(parameters.matrix), resolveOptionalFile(parameters.input), resolveOptionalFile(parameters.id_map), other_files]),
        ch_graphs,
        channel.of([meta, resolveOptionalFile(parameters.contrasts) ?: [:]]),
        selectMethods(parameters),
        parameters.shards.toString().toInteger(),
    )

    PATHSOURCE_ANALYSIS.out.results
        .join(ch_steps)
        .subscribe { _study, results, steps ->
            def sources = mapPublishedFiles(results, steps)
            checkOutdir.call(sources.keySet().toList())
            workflow.stubRun ? publishStub(outdir, sources) : publishResults(outdir, sources)
        }
    PATHSOURCE_ANALYSIS.out.versions
        .mix(source ? source.versions : channel.empty())
        .map { versions -> versions.text }
        .unique()
        .collectFile(name: 'versions.yml', storeDir: outdir.resolve('pipeline_info'), sort: true)
}

workflow {
    if (params.help.toString() == 'true') {
        log.info(formatHelp())
    }
    else {
        PATHSOURCE()
    }
}
