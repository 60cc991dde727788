name: pathsource_scoresamples
description: Score each pathway and each regulator in each sample
keywords:
  - pathway
  - transcription factor
  - differential expression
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
        description: The matrix, raw or prepared
    - samples:
        type: file
        description: The sample sheet; `[]` if the matrix came from AnnData
    - id_map:
        type: file
        description: Two columns (from, to) or NCBI's gene_info; `[]` if the IDs match already
  - - regulons:
        type: file
        description: Transcription factors and their targets; `[]` for the default
    - orthologs:
        type: file
        description: HCOP's table, or two columns (human, other); `[]` for the default
output:
  results:
    - - meta:
          type: map
          description: The input's `meta`
      - ${prefix}.scores.zip:
          type: file
          description: The two tables of scores
          pattern: '*.scores.zip'
  versions:
    - versions.yml:
        type: file
        description: The tool's version
        pattern: versions.yml
