name: pathsource_semgsa
description: Test which pathways changed, with SEMgsa
keywords:
  - pathway
  - topology
  - differential expression
tools:
  - pathsource:
      description: Topology-based pathway analysis with SEMgsa and SourceSet
      licence:
        - MIT
      doi: 10.1186/s12859-022-04884-8
input:
  - - meta:
        type: map
        description: 'Groovy map of which only `id` is read, such as `[id: ''study'']`'
    - graphs:
        type: file
        description: Pathway graphs, as a file, a folder or a zip
    - expression:
        type: file
        description: The matrix, raw or prepared
    - samples:
        type: file
        description: The sample sheet
    - id_map:
        type: file
        description: Two columns (from, to) or NCBI's gene_info; `[]` if the IDs match already
  - - contrast:
        type: string
        description: The comparison's ID
    - variable:
        type: string
        description: The column of the sheet that holds the groups
    - reference:
        type: string
        description: The baseline level
    - target:
        type: string
        description: The level that is compared with it
    - covariates:
        type: list
        description: Columns to adjust for, such as batch; or `[]`
    - numeric_covariates:
        type: list
        description: Quantities to adjust for, such as age; or `[]`
  - shard:
      type: string
      description: The share of the pathways to test, as I/N; `1/1` is all
output:
  results:
    - - meta:
          type: map
          description: The input's `meta`
      - ${prefix}.semgsa.zip:
          type: file
          description: The method's tables
          pattern: '*.semgsa.zip'
  versions:
    - versions.yml:
        type: file
        description: The tool's version
        pattern: versions.yml
