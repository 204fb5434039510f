- id: graphc-validate
  name: graphc validate
  description: Find the mistakes in graphs before they are committed.
  entry: graphc validate
  language: golang
  files: (\.graph\.(yaml|yml|json)|(^|/)graphc\.rules\.yaml)$
  require_serial: true # graphc checks its files in parallel itself
- id: graphc-fmt
  name: graphc fmt
  description: Lay out graphs and scenarios in one style. Other tools' test files are left alone.
  entry: graphc fmt
  language: golang
  files: (\.(graph|test)\.(yaml|yml|json)|(^|/)graphc\.rules\.yaml)$
