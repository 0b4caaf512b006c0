site_name: cqbench
site_description: A fast, exact evaluator of model-written code
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/hooks.py]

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
      - guides/reports.md
      - guides/questions.md
      - guides/benchmarks.md
      - guides/building.md
      - guides/suites.md
      - guides/clusters.md
      - guides/faults.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/predictions.md
      - reference/replies.md
      - reference/views.md
      - reference/suite-views.md
  - How it works:
      - internals/scoring.md
      - internals/statistics.md
      - internals/sandbox.md
      - internals/tools.md
      - internals/performance.md
      - internals/suite-checks.md
  - Contributing:
      - contributing/index.md
