version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - forbidigo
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
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: '^model\.Ledger\.(Lose|Drop|DropDefinition|Warn)$'
          msg: a note needs a model.Cause with a code; use Add, Refuse, RefuseDefinition or fault.Warn
  exclusions:
    rules:
      # The methods without a code are released, so they stay tested.
      - linters: [forbidigo]
        path: '_test\.go$'
      # Closing what was only read cannot lose data.
      - linters: [errcheck]
        source: 'defer .*\.Close\(\)'
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
