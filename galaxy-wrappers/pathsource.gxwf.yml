class: GalaxyWorkflow
label: Pathway analysis with pathsource
doc: Finds which pathways differ between two groups of samples, through which regulators, and which genes started
  the change, and writes tables, figures and a report.
license: MIT
release: 0.4.0
creator:
- class: Organization
  name: The pathsource developers
tags:
- transcriptomics
- pathways
inputs:
  KGML:
    type: data
    doc: A zip of KEGG's KGML files for the organism.
    position:
      left: 0
      top: 0
    format:
    - zip
    - xml
  Gene symbols:
    type: data
    optional: true
    doc: KEGG's gene list or NCBI's gene_info.
    position:
      left: 0
      top: 130
  Expression matrix:
    type: data
    doc: Genes in rows and samples in columns; counts, TPM or logged values.
    position:
      left: 0
      top: 260
    format:
    - tabular
    - csv
    - tsv
    - txt
    - xlsx
    - parquet
  Species:
    type: string
    optional: true
    restrictOnConnections: true
    doc: With it, Ensembl IDs and symbols are matched by a list that is fetched from NCBI.
    position:
      left: 0
      top: 390
  Gene ID map:
    type: data
    optional: true
    doc: For probes, transcripts or another species. Two columns (from, to), or NCBI's gene_info.
    position:
      left: 0
      top: 520
  Sample sheet:
    type: data
    doc: A row for each sample, with its name and its group.
    position:
      left: 0
      top: 650
    format:
    - tabular
    - csv
    - tsv
    - txt
    - xlsx
  Group column:
    type: string
    default: group
    doc: The column of the sheet that holds the groups.
    position:
      left: 0
      top: 780
  Reference level:
    type: string
    doc: The baseline, such as the controls.
    position:
      left: 0
      top: 910
  Target level:
    type: string
    doc: Up means higher here than in the reference.
    position:
      left: 0
      top: 1040
  Batch or pair columns:
    type: string
    optional: true
    doc: Columns of categories to adjust for, with commas between them.
    position:
      left: 0
      top: 1170
  Subject column:
    type: string
    optional: true
    doc: The column of patients or donors, if several samples come from each.
    position:
      left: 0
      top: 1300
  Columns to ignore:
    type: string
    optional: true
    doc: Columns of the sheet that are not checked for subjects or batches.
    position:
      left: 0
      top: 1430
  Regulons:
    type: data
    optional: true
    doc: In place of CollecTRI, an edge table of transcription factors and their targets.
    position:
      left: 0
      top: 1560
outputs:
  summary:
    outputSource: Combine/summary
  report:
    outputSource: Combine/report
  pathways:
    outputSource: Combine/pathways
  genes:
    outputSource: Combine/genes
  regulators:
    outputSource: Combine/regulators
  tables:
    outputSource: Combine/tables
  figures:
    outputSource: Combine/figures
steps:
  Graphs:
    doc: Turns KGML into gene graphs.
    tool_id: pathsource_kegg_to_graph
    tool_version: 0.4.0+galaxy0
    in:
      source|kgml: KGML
      source|gene_names: Gene symbols
    state:
      source:
        kind: kgml
        kgml:
          __class__: ConnectedValue
        gene_names:
          __class__: ConnectedValue
        global_maps: false
      advanced:
        pathway: null
    position:
      left: 320
      top: 0
  Matrix:
    doc: Normalises the matrix and maps its gene IDs.
    tool_id: pathsource_prepare_expression
    tool_version: 0.4.0+galaxy0
    in:
      expression: Expression matrix
      samples: Sample sheet
      id_map: Gene ID map
      species: Species
    position:
      left: 320
      top: 300
    state:
      expression:
        __class__: ConnectedValue
      samples:
        __class__: ConnectedValue
      species:
        __class__: ConnectedValue
      id_map:
        __class__: ConnectedValue
      split_by: null
      anndata:
        pseudobulk: null
        subset: null
        layer: null
        min_cells: '10'
      advanced:
        values: auto
        keep_samples: null
        refresh: false
  SEMgsa:
    doc: Tests which pathways changed.
    tool_id: pathsource_sem_gsa
    tool_version: 0.4.0+galaxy0
    in:
      graphs: Graphs/graphs
      expression: Matrix/prepared
      samples: Sample sheet
      comparison|variable: Group column
      comparison|reference: Reference level
      comparison|target: Target level
      comparison|covariates: Batch or pair columns
      subject: Subject column
      ignore_columns: Columns to ignore
    state:
      graphs:
        __class__: ConnectedValue
      expression:
        __class__: ConnectedValue
      samples:
        __class__: ConnectedValue
      species: null
      id_map: null
      split_by: null
      anndata:
        pseudobulk: null
        subset: null
        layer: null
        min_cells: '10'
      comparison:
        groups: typed
        variable:
          __class__: ConnectedValue
        reference:
          __class__: ConnectedValue
        target:
          __class__: ConnectedValue
        covariates:
          __class__: ConnectedValue
        contrast_id: null
      numeric_covariates: null
      subject:
        __class__: ConnectedValue
      ignore_columns:
        __class__: ConnectedValue
      networks:
        orthologs: null
        no_orthologs: false
      advanced:
        values: auto
        keep_samples: null
        refresh: false
        pathway: null
        min_genes: '5'
        alpha: '0.05'
        seed: '0'
        permutations: null
        test: calibrated
        gene_adjust: bh
        edges: direct
    position:
      left: 680
      top: 0
  SourceSet:
    doc: Finds the genes where the change starts.
    tool_id: pathsource_source_set
    tool_version: 0.4.0+galaxy0
    in:
      graphs: Graphs/graphs
      expression: Matrix/prepared
      samples: Sample sheet
      comparison|variable: Group column
      comparison|reference: Reference level
      comparison|target: Target level
      comparison|covariates: Batch or pair columns
      subject: Subject column
      ignore_columns: Columns to ignore
    state:
      graphs:
        __class__: ConnectedValue
      expression:
        __class__: ConnectedValue
      samples:
        __class__: ConnectedValue
      species: null
      id_map: null
      split_by: null
      anndata:
        pseudobulk: null
        subset: null
        layer: null
        min_cells: '10'
      comparison:
        groups: typed
        variable:
          __class__: ConnectedValue
        reference:
          __class__: ConnectedValue
        target:
          __class__: ConnectedValue
        covariates:
          __class__: ConnectedValue
        contrast_id: null
      numeric_covariates: null
      subject:
        __class__: ConnectedValue
      ignore_columns:
        __class__: ConnectedValue
      networks:
        orthologs: null
        no_orthologs: false
      advanced:
        values: auto
        keep_samples: null
        refresh: false
        pathway: null
        min_genes: '5'
        alpha: '0.05'
        seed: '0'
        permutations: null
        estimator:
          covariance: auto
          keep_variance_ratio: false
        edges: null
    position:
      left: 680
      top: 800
  Regulators:
    doc: Ranks transcription factors and upstream causes.
    tool_id: pathsource_find_regulators
    tool_version: 0.4.0+galaxy0
    in:
      graphs: Graphs/graphs
      expression: Matrix/prepared
      samples: Sample sheet
      comparison|variable: Group column
      comparison|reference: Reference level
      comparison|target: Target level
      comparison|covariates: Batch or pair columns
      subject: Subject column
      ignore_columns: Columns to ignore
      species: Species
      id_map: Gene ID map
      networks|regulons: Regulons
    state:
      graphs:
        __class__: ConnectedValue
      expression:
        __class__: ConnectedValue
      samples:
        __class__: ConnectedValue
      species:
        __class__: ConnectedValue
      id_map:
        __class__: ConnectedValue
      split_by: null
      anndata:
        pseudobulk: null
        subset: null
        layer: null
        min_cells: '10'
      comparison:
        groups: typed
        variable:
          __class__: ConnectedValue
        reference:
          __class__: ConnectedValue
        target:
          __class__: ConnectedValue
        covariates:
          __class__: ConnectedValue
        contrast_id: null
      numeric_covariates: null
      subject:
        __class__: ConnectedValue
      ignore_columns:
        __class__: ConnectedValue
      networks:
        regulons:
          __class__: ConnectedValue
        no_regulons: false
        signalling: null
        no_signalling: false
        orthologs: null
        no_orthologs: false
      advanced:
        values: auto
        keep_samples: null
        refresh: false
        pathway: null
        min_genes: '5'
        alpha: '0.05'
        seed: '0'
    position:
      left: 680
      top: 1600
  Scores:
    doc: Scores each pathway and regulator in each sample.
    tool_id: pathsource_score_samples
    tool_version: 0.4.0+galaxy0
    in:
      graphs: Graphs/graphs
      expression: Matrix/prepared
      samples: Sample sheet
      species: Species
      id_map: Gene ID map
      networks|regulons: Regulons
    state:
      graphs:
        __class__: ConnectedValue
      expression:
        __class__: ConnectedValue
      samples:
        __class__: ConnectedValue
      species:
        __class__: ConnectedValue
      id_map:
        __class__: ConnectedValue
      split_by: null
      anndata:
        pseudobulk: null
        subset: null
        layer: null
        min_cells: '10'
      networks:
        regulons:
          __class__: ConnectedValue
        no_regulons: false
        orthologs: null
        no_orthologs: false
      advanced:
        values: auto
        keep_samples: null
        refresh: false
        pathway: null
        min_genes: '5'
    position:
      left: 680
      top: 2600
  Combine:
    doc: Writes the tables, the figures and the report.
    tool_id: pathsource_combine_results
    tool_version: 0.4.0+galaxy0
    in:
      results:
        source:
        - SEMgsa/results
        - SourceSet/results
        - Regulators/results
        - Scores/results
      graphs: Graphs/graphs
    position:
      left: 1040
      top: 260
    state:
      results:
        __class__: ConnectedValue
      graphs:
        __class__: ConnectedValue
      species: null
      networks:
        orthologs: null
        no_orthologs: false
      all_files: false
      advanced:
        steiner_genes: '50'
        refresh: false
