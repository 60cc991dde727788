include { formatOption ; formatFileOption ; formatVersionsCommand } from '../shell'

process PATHSOURCE_MORALIZETRIANGULATE {
    tag "${meta.id}"
    label 'process_low'

    conda "${moduleDir}/environment.yml"
    container 'localhost/pathsource:0.4.0'

    input:
    tuple val(meta), path(graphs, stageAs: 'graphs/*'), path(expression, stageAs: 'expression/*'), path(id_map, stageAs: 'id_map/*')

    output:
    tuple val(meta), path("${prefix}.chordal.zip"), emit: graphs
    path 'versions.yml', emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    moralize-triangulate \\
        --graphs=${graphs} \\
        ${formatFileOption('expression', expression)} \\
        ${formatFileOption('id-map', id_map)} \\
        ${args} \\
        ${formatOption('out', "${prefix}.chordal.zip")}

    ${formatVersionsCommand(task.process)}
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch '${prefix}.chordal.zip'

    ${formatVersionsCommand(task.process)}
    """
}
