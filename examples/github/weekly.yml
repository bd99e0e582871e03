# Runs the campaign of weekly.toml and an audit, and commits the record.
# The variables ASSAY_REPOSITORY and ASSAY_COMMIT say which assay to run.
name: assay weekly

on:
  schedule:
    - cron: "17 4 * * 0"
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
          file: weekly.toml
      - uses: ./.assay
        if: ${{ !cancelled() }}
        with:
          command: audit
      - name: Commit the record
        if: ${{ !cancelled() }}
        run: |
          git config user.name github-actions
          git config user.email github-actions@users.noreply.github.com
          git add assay-record
          git diff --cached --quiet && exit
          git commit --message "Record the weekly campaign"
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
