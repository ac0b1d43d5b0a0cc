version: "2"
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
  settings:
    # What each wing may import of ours. Tests may import anything.
    depguard:
      rules:
        text:
          list-mode: lax
          files: ["**/internal/text/**", "!$test"]
          allow:
            - github.com/holdfast/holdfast/internal/text
          deny:
            - &ours {pkg: github.com/holdfast/holdfast, desc: see the map of the wings in CONTRIBUTING.md}
            - &cdk {pkg: github.com/aws/aws-cdk-go, desc: "only constructs, stacks and synth link the CDK"}
            - &sdk {pkg: github.com/aws/aws-sdk-go-v2, desc: this code makes no call to AWS}
            - &smithy {pkg: github.com/aws/smithy-go, desc: this code makes no call to AWS}
        model:
          list-mode: lax
          files: ["**/internal/model/**", "!**/schema/distil/**", "!$test"]
          allow:
            - github.com/holdfast/holdfast/internal/text/term
            - github.com/holdfast/holdfast/internal/model
          deny:
            - *ours
            - *cdk
            - *sdk
            - *smithy
            - &os {pkg: os, desc: this code does no I/O}
            - &http {pkg: net/http, desc: this code does no I/O}
        cloud:
          list-mode: lax
          files: ["**/internal/cloud/**", "!$test"]
          allow:
            - github.com/holdfast/holdfast/internal/model
            - github.com/holdfast/holdfast/internal/cloud
          deny: [*ours, *cdk]
        engine:
          list-mode: lax
          files: ["**/internal/engine/**", "!**/engine/controller/**", "!$test"]
          allow:
            - github.com/holdfast/holdfast/internal/engine/heldcount
            - github.com/holdfast/holdfast/internal/model
          deny: [*ours, *cdk, *sdk, *smithy, *os, *http]
        controller:
          list-mode: lax
          files: ["**/internal/engine/controller/**", "!$test"]
          allow:
            - github.com/holdfast/holdfast/internal/model
            - github.com/holdfast/holdfast/internal/cloud
            - github.com/holdfast/holdfast/internal/engine
          deny: [*ours, *cdk]
        review:
          list-mode: lax
          files: ["**/internal/review/**", "!$test"]
          allow:
            - github.com/holdfast/holdfast/internal/text
            - github.com/holdfast/holdfast/internal/model
            - github.com/holdfast/holdfast/internal/review
            - github.com/holdfast/holdfast/workload
          deny: [*ours, *cdk, *sdk, *smithy]
        ops:
          list-mode: lax
          files: ["**/internal/ops/**", "!$test"]
          allow:
            - github.com/holdfast/holdfast/internal/text
            - github.com/holdfast/holdfast/internal/model
            - github.com/holdfast/holdfast/internal/cloud
            - github.com/holdfast/holdfast/internal/review
            - github.com/holdfast/holdfast/workload
            - github.com/holdfast/holdfast/config
            - github.com/holdfast/holdfast/internal/ops
          deny: [*ours, *cdk]
        movein:
          list-mode: lax
          files: ["**/internal/movein/**", "!$test"]
          allow:
            - github.com/holdfast/holdfast/internal/text
            - github.com/holdfast/holdfast/internal/model
            - github.com/holdfast/holdfast/internal/cloud
            - github.com/holdfast/holdfast/internal/review
            - github.com/holdfast/holdfast/workload
            - github.com/holdfast/holdfast/config
            - github.com/holdfast/holdfast/internal/movein
          deny: [*ours, *cdk]
        synth:
          list-mode: lax
          files: ["**/internal/synth/**", "!**/gobuild/sources.go", "!$test"]
          allow:
            - github.com/holdfast/holdfast/workload
          deny: [*ours]
        cli:
          list-mode: lax
          files: ["**/internal/cli/**", "!$test"]
          allow:
            - github.com/holdfast/holdfast/internal/text
            - github.com/holdfast/holdfast/internal/model
            - github.com/holdfast/holdfast/internal/cloud
            - github.com/holdfast/holdfast/internal/review
            - github.com/holdfast/holdfast/workload
            - github.com/holdfast/holdfast/config
            - github.com/holdfast/holdfast/internal/ops
            - github.com/holdfast/holdfast/internal/movein
          deny: [*ours, *cdk]
        workload:
          list-mode: lax
          files: ["${base-path}/workload/**", "!$test"]
          allow:
            - github.com/holdfast/holdfast/internal/model
          deny: [*ours, *cdk, *sdk, *smithy]
        config:
          list-mode: lax
          files: ["${base-path}/config/**", "!$test"]
          allow:
            - github.com/holdfast/holdfast/internal/text
            - github.com/holdfast/holdfast/internal/model
            - github.com/holdfast/holdfast/workload
          deny: [*ours, *cdk, *sdk, *smithy]
        constructs:
          list-mode: lax
          files: ["${base-path}/constructs/**", "!$test"]
          allow:
            - github.com/holdfast/holdfast/internal/model
            - github.com/holdfast/holdfast/internal/review/template
            - github.com/holdfast/holdfast/internal/synth
            - github.com/holdfast/holdfast/workload
          deny: [*ours]
    errcheck:
      # Output to a terminal or a pipe: there is nowhere left to report a failure.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      ignore-rules: [mosquitto] # a program's name
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
