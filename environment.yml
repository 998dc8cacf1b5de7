name: fhlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - ipywidgets
  - jupyterlab
  - matplotlib-base
  - numpy
  - scikit-image
  - scikit-learn
  - scipy
  - pip
  - pip:
      - -e .[test]  # pyproject.toml has the other packages and the lowest versions
