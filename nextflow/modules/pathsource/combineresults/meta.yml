name: pathsource_combineresults
description: Merge the results of both methods, over shards and contrasts, into tables, figures and a report
keywords:
  - pathway
  - report
  - summary
tools:
  - pathsource:
      description: Topology-based pathway analysis with SEMgsa and SourceSet
      licence:
        - MIT
input:
  - - meta:
        type: map
        description: 'Groovy map of which only `id` is read, such as `[id: ''study'']`'
    - results:
        type: file
        description: The outputs of sem-gsa and source-set
    - graphs:
        type: file
        description: The pathway graphs; `[]` leaves out the networks
output:
  results:
    - - meta:
          type: map
          description: The input's `meta`
      - ${prefix}.combined/**:
          type: file
          description: Tables, networks, figures and report.html
  versions:
    - versions.yml:
        type: file
        description: The tool's version
        pattern: versions.yml
