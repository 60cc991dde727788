{% set version = "0.4.0" %}

package:
  name: pathsource
  version: {{ version }}

# For Bioconda, replace `path` with the release's `url` and `sha256`.
source:
  path: ../..

build:
  number: 0
  noarch: python
  script: {{ PYTHON }} -m pip install . --no-deps --no-build-isolation -vv
  entry_points:
    - pathsource = pathsource.cli.main:main
    - get-pathways = pathsource.cli.main:get_pathways
    - kegg-to-graph = pathsource.cli.main:kegg_to_graph
    - prepare-expression = pathsource.cli.main:prepare_expression
    - moralize-triangulate = pathsource.cli.main:moralize_triangulate
    - sem-gsa = pathsource.cli.main:sem_gsa
    - source-set = pathsource.cli.main:source_set
    - find-regulators = pathsource.cli.main:find_regulators
    - score-samples = pathsource.cli.main:score_samples
    - combine-results = pathsource.cli.main:combine_results
  run_exports:
    - {{ pin_subpackage("pathsource", max_pin="x.x") }}

requirements:
  host:
    - python >=3.14
    - hatchling >=1.32
    - pip
  run:
    - python >=3.14
    - beautifulsoup4 >=4.15
    - filelock >=4.2
    - formulaic >=1.2
    - jinja2 >=3.1.6
    - llvmlite >=0.47
    - lxml >=6.0.2
    - matplotlib-base >=3.11
    - networkx >=3.7
    - numba >=0.65,<0.69
    - numpy >=2.4
    - pandas >=3.0
    - platformdirs >=4.13
    - pyarrow >=24
    - python-calamine >=0.6.1
    - pyyaml >=6.0.3
    - reportlab >=5
    - scipy >=1.18
    - threadpoolctl >=3.7
    - tqdm >=4.70
    - urllib3 >=2.8

test:
  imports:
    - pathsource
  commands:
    - sem-gsa --version
    - find-regulators --version
    - score-samples --version
    - pathsource demo --out demo-results

about:
  license: MIT
  license_family: MIT
  license_file: LICENSE
  summary: "Topology-based pathway analysis: which pathways changed, and which genes started the change"

extra:
  identifiers:
    - doi:10.1186/s12859-022-04884-8
    - doi:10.1371/journal.pcbi.1007357
