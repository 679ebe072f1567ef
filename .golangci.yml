version: "2"

linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - unconvert
    - unparam
    - wastedassign
  settings:
    errcheck:
      exclude-functions: # these always return nil
        - (*github.com/verge/verge/loop.Loop).Close
        - (*github.com/verge/verge/loop.Group).Close
        - (*github.com/verge/verge/loop.Idle[T]).Close
    gocritic:
      disabled-checks:
        - exitAfterDefer # log.Fatal in main is fine
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - linters: [errcheck] # Table.Close always returns nil too, but exclude-functions cannot name it
        path: ^precise/
        text: "`(table|cache).Close`"

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
