# Runs the campaign of nightly.toml, and commits the record.
# The variables ASSAY_REPOSITORY and ASSAY_COMMIT say which assay to run.
name: assay nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: write

concurrency: assay-record

jobs:
  campaign:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.ASSAY_REPOSITORY }}
          ref: ${{ vars.ASSAY_COMMIT }}
          path: .assay
      - uses: ./.assay
        with:
          command: campaign
          file: nightly.toml
      - name: Commit the record
        if: ${{ !cancelled() }}
        run: |
          git config user.name github-actions
          git config user.email github-actions@users.noreply.github.com
          git add assay-record
          git diff --cached --quiet && exit
          git commit --message "Record the nightly campaign"
          git pull --rebase
          git push
      - uses: ./.assay
        if: ${{ !cancelled() }}
        with:
          command: report
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: assay-report
          path: assay-report
