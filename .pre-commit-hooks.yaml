- id: cqbench
  name: cqbench scan
  description: Find defects and vulnerabilities in Python, Java and C files
  entry: cqbench scan
  language: python
  additional_dependencies: [".[analysis]"]
  files: \.(py|java|c|h)$
  # One process uses every core, and starts each analyzer once.
  require_serial: true
