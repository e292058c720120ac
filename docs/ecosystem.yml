# Copy to .github/workflows/ecosystem.yml, and set Pages to be deployed by Actions.
# It publishes the grid of much-used packages on every torch from 2.0, the release candidate and the nightly. It is red,
# with one issue open, for as long as a package's newest release fails on the newest torch release and does not rule it out.
name: ecosystem
on:
  schedule:
    - cron: "43 5 * * *"
  workflow_dispatch:

permissions:
  contents: read
concurrency: ecosystem
env:
  # What pip installs matrix from: the path or the URL of a wheel that `./dev wheel` made.
  MATRIX_WHEEL: ${{ vars.MATRIX_WHEEL }}
  MATRIX_FILE: ecosystem
  RELEASES: ">=2.0"
  # The build of the candidate and of the nightly. Published wheels are mostly made for CUDA.
  VARIANT: cu130
  # The packages that are known to fail on the newest release, with spaces between them.
  EXPECTED: torchtext

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions: { contents: read, issues: write }
    outputs:
      site: ${{ steps.site.outcome }}
      attempt: ${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-python@v5
        with: { python-version: "3.11" }
      - run: pipx install "${MATRIX_WHEEL:?set this variable of the repository to a wheel of matrix}"
      # With what was read on earlier nights, only new releases are fetched. No verdict depends on it.
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/matrix
          key: ecosystem-${{ github.run_id }}
          restore-keys: ecosystem-
      # Most cells of this grid fail or are unknown, so its own status says little.
      - run: |
          matrix check "$MATRIX_FILE" --torch "$RELEASES" "test:latest+$VARIANT" "nightly:latest+$VARIANT" \
            -o "$RUNNER_TEMP/site/check.json" || [ $? -ne 2 ]
          matrix report "$RUNNER_TEMP/site/check.json" -o "$RUNNER_TEMP/site/index.html"
          matrix cache --prune 4G
      - uses: actions/cache/save@v4
        with:
          path: ~/.cache/matrix
          key: ecosystem-${{ github.run_id }}
      - id: site
        uses: actions/upload-pages-artifact@v3
        with: { path: "${{ runner.temp }}/site", name: "pages-${{ github.run_attempt }}" }
      - id: judge
        working-directory: ${{ runner.temp }}
        run: |
          jq --arg expected "$EXPECTED" '
            (.run.columns | map(select(.variant == "")) | last.name) as $torch
            | [.run.rows | group_by(.recipe)[] | last | select(.recipe | IN($expected | splits(" +")) | not) | .name] as $rows
            | [.cells[] | select(.torch == $torch and (.extension | IN($rows[])))] as $cells
            | ($cells | map(select(.state == "fail" and .declared))) as $broken
            | ($cells | map(select(.state | IN("unavailable", "error", "not-run")))) as $unjudged
            | {status: (if $broken != [] then 1 elif $unjudged != [] then 3 else 0 end),
               title: (if $broken != [] then "torch \($torch) breaks \($broken | map(.extension) | join(", "))"
                       elif $unjudged != [] then "\($unjudged | length) of \($cells | length) packages could not be judged"
                       else "nothing unexpected fails on torch \($torch)" end),
               lines: ($broken + $unjudged | map("\(.extension): \(.cause.summary // .detail)"))}' site/check.json > result.json
          # Indented lines stay text, whatever they hold.
          jq -r '.title, "", .lines[] | "    " + gsub("[\\r\\n]"; " ")' result.json > report.md
          cat report.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ github.event_name == 'schedule' }}
        working-directory: ${{ runner.temp }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: matrix issue --name ecosystem --status "$(jq .status result.json)" --title="$(jq -r .title result.json)" --body report.md
      - name: Fail until every failure is mended or expected
        run: exit "$(jq .status "$RUNNER_TEMP/result.json")"

  pages:
    needs: check
    if: ${{ !cancelled() && needs.check.outputs.site == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions: { pages: write, id-token: write }
    environment: { name: github-pages, url: "${{ steps.pages.outputs.page_url }}" }
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
        with: { artifact_name: "pages-${{ needs.check.outputs.attempt }}" }
