- doc: A simulated study in which KINA1 is a source gene, with levels that a shell would split
  job:
    Expression matrix:
      class: File
      path: test-data/expression.tsv
      filetype: tabular
    Sample sheet:
      class: File
      path: test-data/samples.tsv
      filetype: tabular
    KGML:
      class: File
      path: test-data/kgml.zip
      filetype: zip
    Gene symbols:
      class: File
      path: test-data/gene_names.tsv
      filetype: tabular
    Regulons:
      class: File
      path: test-data/regulons.tsv
      filetype: tabular
    Group column: sub type
    Reference level: donor's "own" β
    Target level: BCR/ABL
    Batch or pair columns: batch
  outputs:
    report:
      asserts:
        - that: has_text
          text: KINA1
    pathways:
      asserts:
        - that: has_text_matching
          expression: BCR/ABL_vs_donor's "+own"+ β
        - that: has_n_lines
          n: 13
    regulators:
      asserts:
        - that: has_text
          text: DEMF1
    genes:
      asserts:
        - that: has_text
          text: KINA1
