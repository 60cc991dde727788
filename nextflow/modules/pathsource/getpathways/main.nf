include { formatOption ; formatFileOption ; formatVersionsCommand } from '../shell'

process PATHSOURCE_GETPATHWAYS {
    tag "${meta.id}"
    label 'process_single'

    conda "${moduleDir}/environment.yml"
    container 'localhost/pathsource:0.4.0'

    input:
    tuple val(meta), val(database), path(graphs, stageAs: 'graphs/*'), path(gene_names, stageAs: 'gene_names/*'), path(orthologs, stageAs: 'orthologs/*')

    output:
    tuple val(meta), path("${prefix}.graphs.zip"), emit: graphs
    path 'versions.yml', emit: versions

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}"
    """
    get-pathways \\
        ${formatFileOption('graphs', graphs) ?: [database].flatten().collect { name -> formatOption('database', name) }.join(' ')} \\
        ${formatFileOption('orthologs', orthologs)} \\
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
