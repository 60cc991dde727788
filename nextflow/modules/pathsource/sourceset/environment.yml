channels:
  - conda-forge
dependencies:
  - conda-forge::python=3.14
  - conda-forge::pip
  - pip:
      - ../../../.. # this repository: pathsource 0.4.0
