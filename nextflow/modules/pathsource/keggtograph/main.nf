include { formatOption ; formatFileOption ; formatVersionsCommand } from '../shell'

process PATHSOURCE_KEGGTOGRAPH {
    tag "${meta.id}"
    label 'process_single'

    conda "${moduleDir}/environment.yml"
    container 'localhost/pathsource:0.4.0'

    input:
    tuple val(meta), path(kgml, stageAs: 'kgml?/*'), val(organism), path(gene_names, stageAs: 'gene_names/*')

    output:
    tuple val(meta), path("${prefix}.graphs.zip"), emit: graphs
    path 'versions.yml', emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    kegg-to-graph \\
        ${formatFileOption('kgml', kgml) ?: formatOption('organism', organism)} \\
        ${formatFileOption('gene-names', gene_names)} \\
        ${args} \\
        ${formatOption('out', "${prefix}.graphs.zip")}

    ${formatVersionsCommand(task.process)}
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    touch '${prefix}.graphs.zip'

    ${formatVersionsCommand(task.process)}
    """
}
