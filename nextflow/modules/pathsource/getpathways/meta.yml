name: pathsource_getpathways
description: Turn a database's pathways into signed gene graphs; `ext.args` names the species
keywords:
  - WikiPathways
  - Reactome
  - pathway
tools:
  - pathsource:
      description: Topology-based pathway analysis with SEMgsa and SourceSet
      licence:
        - MIT
input:
  - - meta:
        type: map
        description: 'Groovy map of which only `id` is read, such as `[id: ''study'']`'
    - database:
        type: string
        description: The database to download, such as wikipathways, or a list of several
    - graphs:
        type: file
        description: A database's file, directory or zip that was fetched by hand; `[]` to download
    - gene_names:
        type: file
        description: The genes' names, as NCBI's gene_info or HGNC's set; or `[]`
    - orthologs:
        type: file
        description: HCOP's table, or two columns (human, other); `[]` for the default
output:
  graphs:
    - - meta:
          type: map
          description: The input's `meta`
      - ${prefix}.graphs.zip:
          type: file
          description: One GraphML file for each pathway
          pattern: '*.graphs.zip'
  versions:
    - versions.yml:
        type: file
        description: The tool's version
        pattern: versions.yml
