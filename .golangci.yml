version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
  exclusions:
    rules:
      # Closing what was only read cannot lose data.
      - linters: [errcheck]
        source: 'defer .*\.Close\(\)'
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
