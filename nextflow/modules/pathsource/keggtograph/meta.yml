name: pathsource_keggtograph
description: Turn KEGG pathways, from KGML files or from KEGG's REST API, into signed gene graphs
keywords:
  - KEGG
  - KGML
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
    - kgml:
        type: file
        description: KGML files, directories or zips; `[]` to download
    - organism:
        type: string
        description: KEGG's code of the organism to download, such as hsa
    - gene_names:
        type: file
        description: Gene symbols, as KEGG's list reply or NCBI's gene_info; or `[]`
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
