name: pathsource_prepareexpression
description: Read an expression matrix, map its gene IDs, and bring its values to the log2 scale
keywords:
  - expression
  - counts
  - normalisation
tools:
  - pathsource:
      description: Topology-based pathway analysis with SEMgsa and SourceSet
      licence:
        - MIT
input:
  - - meta:
        type: map
        description: 'Groovy map of which only `id` is read, such as `[id: ''study'']`'
    - expression:
        type: file
        description: 'Genes by samples: counts, linear or logged values'
    - samples:
        type: file
        description: The sample sheet, or `[]`
    - id_map:
        type: file
        description: Two columns (from, to) or NCBI's gene_info; `[]` if the IDs match already
output:
  expression:
    - - meta:
          type: map
          description: The input's `meta`
      - ${prefix}.expression.parquet:
          type: file
          description: The prepared matrix
          pattern: '*.expression.parquet'
  versions:
    - versions.yml:
        type: file
        description: The tool's version
        pattern: versions.yml
