name: pathsource_moralizetriangulate
description: Moralise and triangulate pathway graphs for SourceSet
keywords:
  - pathway
  - graph
  - triangulation
tools:
  - pathsource:
      description: Topology-based pathway analysis with SEMgsa and SourceSet
      licence:
        - MIT
input:
  - - meta:
        type: map
        description: 'Groovy map of which only `id` is read, such as `[id: ''study'']`'
    - graphs:
        type: file
        description: Pathway graphs, as a file, a directory or a zip
    - expression:
        type: file
        description: A matrix whose genes are kept; `[]` keeps all
    - id_map:
        type: file
        description: Two columns (from, to) or NCBI's gene_info; `[]` if the IDs match already
output:
  graphs:
    - - meta:
          type: map
          description: The input's `meta`
      - ${prefix}.chordal.zip:
          type: file
          description: The triangulated graphs
          pattern: '*.chordal.zip'
  versions:
    - versions.yml:
        type: file
        description: The tool's version
        pattern: versions.yml
