include { formatOption ; formatFileOption ; formatStudyOption ; formatContrastOptions ; formatVersionsCommand } from '../shell'

process PATHSOURCE_FINDREGULATORS {
    tag "${meta.id}"
    label 'process_medium'

    conda "${moduleDir}/environment.yml"
    container 'localhost/pathsource:0.4.0'

    input:
    tuple val(meta), path(graphs, stageAs: 'graphs/*'), path(expression, stageAs: 'expression/*'), path(samples, stageAs: 'samples/*'), path(id_map, stageAs: 'id_map/*')
    tuple val(contrast), path(contrasts, stageAs: 'contrasts/*')
    tuple path(regulons, stageAs: 'regulons/*'), path(signalling, stageAs: 'signalling/*'), path(orthologs, stageAs: 'orthologs/*')

    output:
    tuple val(meta), path("${prefix}.regulators.zip"), emit: results
    path 'versions.yml', emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    find-regulators \\
        ${formatFileOption('graphs', graphs)} \\
        ${formatStudyOption(expression, contrast)} \\
        ${formatFileOption('samples', samples)} \\
        ${formatFileOption('id-map', id_map)} \\
        ${formatFileOption('regulons', regulons)} \\
        ${formatFileOption('signalling', signalling)} \\
        ${formatFileOption('orthologs', orthologs)} \\
        ${formatFileOption('contrasts', contrasts)} \\
        ${formatContrastOptions(contrast)} \\
        --threads=${task.cpus} \\
        ${args} \\
        ${formatOption('out', "${prefix}.regulators.zip")}

    ${formatVersionsCommand(task.process)}
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch '${prefix}.regulators.zip'

    ${formatVersionsCommand(task.process)}
    """
}
