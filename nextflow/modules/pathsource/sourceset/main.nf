include { formatOption ; formatFileOption ; formatStudyOption ; formatContrastOptions ; formatVersionsCommand } from '../shell'

process PATHSOURCE_SOURCESET {
    tag "${meta.id}"
    label 'process_medium'

    conda "${moduleDir}/environment.yml"
    container 'localhost/pathsource:0.4.0'

    input:
    tuple val(meta), path(graphs, stageAs: 'graphs/*'), path(expression, stageAs: 'expression/*'), path(samples, stageAs: 'samples/*'), path(id_map, stageAs: 'id_map/*')
    tuple val(contrast), path(contrasts, stageAs: 'contrasts/*')
    val shard

    output:
    tuple val(meta), path("${prefix}.sourceset.zip"), emit: results
    path 'versions.yml', emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    source-set \\
        --graphs=${graphs} \\
        ${formatStudyOption(expression, contrast)} \\
        ${formatFileOption('samples', samples)} \\
        ${formatFileOption('id-map', id_map)} \\
        ${formatFileOption('contrasts', contrasts)} \\
        ${formatContrastOptions(contrast)} \\
        ${formatOption('shard', shard)} \\
        --threads=${task.cpus} \\
        ${args} \\
        ${formatOption('out', "${prefix}.sourceset.zip")}

    ${formatVersionsCommand(task.process)}
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch '${prefix}.sourceset.zip'

    ${formatVersionsCommand(task.process)}
    """
}
