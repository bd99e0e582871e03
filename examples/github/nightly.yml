# Runs the campaign of nightly.toml, and commits the record with any new issue files and regression entries.
name: assay nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: write

concurrency: assay-record

env:
  # Put in the repository that you take assay from, its release, and the wheel of that release.
  ASSAY_REPOSITORY: OWNER/assay
  ASSAY_RELEASE: v0.1.0
  ASSAY_WHEEL: https://github.com/OWNER/assay/releases/download/v0.1.0/tensor_assay-0.1.0-cp311-abi3-manylinux_2_28_x86_64.whl

jobs:
  campaign:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ env.ASSAY_REPOSITORY }}
          ref: ${{ env.ASSAY_RELEASE }}
          path: .assay
      - uses: ./.assay
        with:
          wheel: ${{ env.ASSAY_WHEEL }}
          command: campaign
          file: nightly.toml
      - name: Commit the record
        if: ${{ !cancelled() }}
        run: |
          git config user.name github-actions
          git config user.email github-actions@users.noreply.github.com
          mkdir -p assay-issues assay-regressions
          git add assay-record assay-issues assay-regressions
          git diff --cached --quiet && exit
          git commit --message "Record the nightly campaign"
          git pull --rebase
          git push
      - uses: ./.assay
        if: ${{ !cancelled() }}
        with:
          wheel: ${{ env.ASSAY_WHEEL }}
          command: report
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: assay-report
          path: assay-report
