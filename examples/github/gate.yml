# For a library's .github/workflows. Its variables ASSAY_REPOSITORY and ASSAY_COMMIT say which assay to run, and its
# assay.toml defines the subjects `head`, with path = ".", and `base`, with path = "../base".
name: assay gate

on:
  pull_request:
    # An edit may add or lift a hold.
    types: [opened, reopened, synchronize, edited]

permissions:
  contents: read

concurrency:
  group: assay-gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    env:
      ASSAY_SUBJECTS: head/assay.toml
    steps:
      - uses: actions/checkout@v4
        with:
          path: head
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ASSAY_REPOSITORY }}
          ref: ${{ vars.ASSAY_COMMIT }}
          path: .assay
      - uses: ./.assay
        with:
          policy: head/assay-gate.toml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: assay-gate
          path: |
            assay-gate.xml
            assay-record
