version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling, common-false-positives]
  settings:
    # The direction of imports, as docs/architecture.md gives it. A path covers those below
    # it unless it ends in $. Tests may import what they need.
    depguard:
      rules:
        core:
          files: ["${base-path}/core/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/tunerd/tunerd/core/]
        below-core:
          files: ["${base-path}/core/*/**", "!$test"]
          list-mode: strict
          allow: [$gostd, github.com/tunerd/tunerd/core/, github.com/agnivade/levenshtein, golang.org/x/perf/benchmath]
        standard-library-only:
          files: ["${base-path}/sdk/lookup/**", "${base-path}/sdk/strategy/**", "!$test"]
          list-mode: strict
          allow: [$gostd]
        built-in-strategies:
          files: ["${base-path}/strategies/**", "!${base-path}/strategies/wasm/**", "!${base-path}/strategies/native/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - github.com/tunerd/tunerd/sdk/strategy$
            - github.com/tunerd/tunerd/strategies/bayesian$
            - github.com/tunerd/tunerd/strategies/genetic$
            - github.com/tunerd/tunerd/strategies/grid$
            - github.com/tunerd/tunerd/strategies/internal/
            - github.com/tunerd/tunerd/strategies/random$
        backends:
          files: ["${base-path}/backends/**", "!$test"]
          list-mode: lax
          # Readers of other tools' files, which the command line shares, and lazy patterns.
          allow: [github.com/tunerd/tunerd/internal/formats$, github.com/tunerd/tunerd/internal/lazy$, github.com/tunerd/tunerd/internal/nsight$]
          deny:
            - { pkg: github.com/tunerd/tunerd/internal, desc: built-in executors use what anyone's can }
        below-pipeline:
          files: ["${base-path}/{backends,cache,fusion,plugins,sdk,strategies}/**", "${base-path}/internal/{formats,nsight}/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: github.com/tunerd/tunerd/pipeline, desc: pipeline wires these packages together }
            - { pkg: github.com/tunerd/tunerd/internal/cli, desc: only main imports the command line }
            - { pkg: github.com/tunerd/tunerd/internal/report, desc: progress and results leave as events and values }
        gorgonia:
          files: ["$all", "!${base-path}/cmd/tunerd-cuda-cu/**", "!${base-path}/backends/cuda/driver/gorgonia/**"]
          list-mode: lax
          deny:
            - { pkg: gorgonia.org, desc: it needs cgo and exits where there is no GPU; only tunerd-cuda-cu links it }
            - { pkg: github.com/tunerd/tunerd/backends/cuda/driver/gorgonia, desc: only tunerd-cuda-cu links it }
formatters:
  enable: [gofmt, goimports]
