# It packs the wheel of `./dev package`, which needs nothing but Python and glibc 2.28.
context:
  version: 0.1.0

package:
  name: rafter
  version: ${{ version }}

source:
  path: ../../build/packages
  use_gitignore: false

build:
  number: 0
  script:
    - python -m pip install --no-deps --no-index --no-compile rafter-${{ version }}-*.whl
    - cp "$PREFIX/libexec/rafter/share/doc/rafter/LICENSE" .
  python:
    version_independent: true
  # The bundle finds its own libraries, and its loader must stay as it is.
  dynamic_linking:
    binary_relocation: false
    missing_dso_allowlist: ["*"]

requirements:
  host: [python, pip]
  run: [python >=3.10, __glibc >=2.28]
  ignore_run_exports:
    from_package: [python]

tests:
  - script:
      - rafter --version
      - python -c "import rafter"

about:
  summary: Roofline profiler for CPUs and GPUs
  license_file: LICENSE
