name: pathsource_findregulators
description: Rank transcription factors and the upstream causes of a change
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
        description: The matrix, raw or prepared; or a table of statistics
    - samples:
        type: file
        description: The sample sheet; `[]` if the matrix came from AnnData
    - id_map:
        type: file
        description: Two columns (from, to) or NCBI's gene_info; `[]` if the IDs match already
  - - contrast:
        type: map
        description: >-
          One comparison, such as `[id: 'a', variable: 'group', reference: 'control', covariates: ['batch']]` or
          `[formula: '~ batch + dose', term: 'dose']`; `[statistics: true]` for a table of statistics; or `[:]`
    - contrasts:
        type: file
        description: A table or YAML file of comparisons, which all run; or `[]`
  - - regulons:
        type: file
        description: Transcription factors and their targets; `[]` for the default
    - signalling:
        type: file
        description: Signed interactions between proteins; `[]` for the default
    - orthologs:
        type: file
        description: HCOP's table, or two columns (human, other); `[]` for the default
output:
  results:
    - - meta:
          type: map
          description: The input's `meta`
      - ${prefix}.regulators.zip:
          type: file
          description: The method's tables
          pattern: '*.regulators.zip'
  versions:
    - versions.yml:
        type: file
        description: The tool's version
        pattern: versions.yml
