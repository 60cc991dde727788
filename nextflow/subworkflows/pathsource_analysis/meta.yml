name: pathsource_analysis
description: Test pathways and regulators, scattered over contrasts and shards, and write a report
keywords:
  - pathway
  - topology
  - differential expression
components:
  - pathsource/prepareexpression
  - pathsource/semgsa
  - pathsource/sourceset
  - pathsource/findregulators
  - pathsource/scoresamples
  - pathsource/combineresults
input:
  - ch_studies:
      description: >-
        `[meta, matrix, samples, id_map]` for each study, with `[]` for an absent file. An optional fifth element
        is a map of further files: `statistics` (in place of the matrix), `regulons`, `signalling` and `orthologs`
  - ch_graphs:
      description: "`[meta, graphs]` for each study"
  - ch_contrasts:
      description: >-
        `[meta, contrast]` for each contrast of each study. A contrast is a map of the methods' options, such as
        `id`, `variable`, `reference`, `target` and `covariates`, or `formula` and `term`; or a file of several
  - methods:
      description: A list of `sem-gsa`, `source-set`, `find-regulators` and `score-samples`
  - shards:
      description: The number of tasks for each item of `ch_contrasts`, for `sem-gsa` and for `source-set`
output:
  - results:
      description: "`[meta, files]`: all that combine-results wrote"
  - expression:
      description: "`[meta, file]`: the prepared matrix"
  - versions:
      description: Each task's `versions.yml`
