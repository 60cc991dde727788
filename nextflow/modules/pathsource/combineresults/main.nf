include { formatOption ; formatFileOption ; formatVersionsCommand } from '../shell'

process PATHSOURCE_COMBINERESULTS {
    tag "${meta.id}"
    label 'process_medium'

    conda "${moduleDir}/environment.yml"
    container 'localhost/pathsource:0.4.0'

    input:
    tuple val(meta), path(results, stageAs: 'results?/*'), path(graphs, stageAs: 'graphs/*')

    output:
    tuple val(meta), path("${prefix}.combined/**"), emit: results
    path 'versions.yml', emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    combine-results \\
        ${results} \\
        ${formatFileOption('graphs', graphs)} \\
        --threads=${task.cpus} \\
        ${args} \\
        ${formatOption('out', "${prefix}.combined")}

    ${formatVersionsCommand(task.process)}
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    mkdir '${prefix}.combined'
    touch '${prefix}.combined'/{pathways.tsv,genes.tsv,report.html}

    ${formatVersionsCommand(task.process)}
    """
}
