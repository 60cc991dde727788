include { formatOption ; formatFileOption ; formatVersionsCommand } from '../shell'

process PATHSOURCE_PREPAREEXPRESSION {
    tag "${meta.id}"
    label 'process_low'

    conda "${moduleDir}/environment.yml"
    container 'localhost/pathsource:0.4.0'

    input:
    tuple val(meta), path(expression, stageAs: 'expression/*'), path(samples, stageAs: 'samples/*'), path(id_map, stageAs: 'id_map/*')

    output:
    tuple val(meta), path("${prefix}.expression.parquet"), emit: expression
    path 'versions.yml', emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    prepare-expression \\
        ${formatFileOption('expression', expression)} \\
        ${formatFileOption('samples', samples)} \\
        ${formatFileOption('id-map', id_map)} \\
        ${args} \\
        ${formatOption('out', "${prefix}.expression.parquet")}

    ${formatVersionsCommand(task.process)}
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch '${prefix}.expression.parquet'

    ${formatVersionsCommand(task.process)}
    """
}
