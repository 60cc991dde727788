include { formatOption ; formatFileOption ; formatVersionsCommand } from '../shell'

process PATHSOURCE_SCORESAMPLES {
    tag "${meta.id}"
    label 'process_low'

    conda "${moduleDir}/environment.yml"
    container 'localhost/pathsource:0.4.0'

    input:
    tuple val(meta), path(graphs, stageAs: 'graphs/*'), path(expression, stageAs: 'expression/*'), path(samples, stageAs: 'samples/*'), path(id_map, stageAs: 'id_map/*')
    tuple path(regulons, stageAs: 'regulons/*'), path(orthologs, stageAs: 'orthologs/*')

    output:
    tuple val(meta), path("${prefix}.scores.zip"), emit: results
    path 'versions.yml', emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    score-samples \\
        --graphs=${graphs} \\
        --expression=${expression} \\
        ${formatFileOption('samples', samples)} \\
        ${formatFileOption('id-map', id_map)} \\
        ${formatFileOption('regulons', regulons)} \\
        ${formatFileOption('orthologs', orthologs)} \\
        ${args} \\
        ${formatOption('out', "${prefix}.scores.zip")}

    ${formatVersionsCommand(task.process)}
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch '${prefix}.scores.zip'

    ${formatVersionsCommand(task.process)}
    """
}
