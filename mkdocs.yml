site_name: cqbench
site_description: A fast, exact evaluator of model-written code
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/hooks.py]
extra_css: [style.css]

theme:
  name: material
  font: false  # The site loads nothing from another host.
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - How-to guides:
      - guides/scoring.md
      - guides/correctness.md
      - guides/generating.md
      - guides/datasets.md
      - guides/scanning.md
      - guides/comparing.md
      - guides/browsing.md
      - guides/reports.md
      - guides/study.md
      - guides/questions.md
      - guides/rewards.md
      - guides/inspect.md
      - guides/rules.md
      - guides/benchmarks.md
      - guides/building.md
      - guides/suites.md
      - guides/clusters.md
      - guides/s3.md
      - guides/upkeep.md
      - guides/faults.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/views.md
      - reference/suite-views.md
      - reference/study-views.md
      - reference/predictions.md
      - reference/replies.md
      - reference/suite-formats.md
      - reference/formats.md
      - reference/store.md
      - reference/outputs.md
      - reference/limits.md
      - reference/variables.md
  - How it works:
      - internals/scoring.md
      - internals/statistics.md
      - internals/study.md
      - internals/naturalness.md
      - internals/resistance.md
      - internals/execution.md
      - internals/tools.md
      - internals/suites.md
      - internals/sandbox.md
      - internals/performance.md
      - internals/checks.md
  - Contributing:
      - contributing/index.md
      - contributing/testing.md
      - contributing/pins.md
      - contributing/adding-a-language.md
