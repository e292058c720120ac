name: matrix
on:
  pull_request:
  schedule:
    - cron: "17 13 * * *"
  workflow_dispatch:

permissions:
  actions: read
  contents: read
env:
  MATRIX_FILE: {file}
  # What pip installs matrix from: set this variable of the repository to the URL of its wheel.
  MATRIX_WHEEL: ${{ vars.MATRIX_WHEEL }}
  CCACHE_MAXSIZE: 1G

jobs:
  matrix:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    outputs:
      report: ${{ steps.report.outcome }}
    steps:
      # Builds need the submodules, and many take their version from the tags.
      - uses: actions/checkout@v4
        with: { submodules: recursive, fetch-depth: 0, persist-credentials: false }
      - run: pipx install "${MATRIX_WHEEL:?set this variable of the repository to a wheel of matrix}"
      - run: sudo apt-get update && sudo apt-get install -y ccache
      # Ubuntu forbids the mounts without which each cell has to link a copy of its torch.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/ccache
          key: ccache-${{ github.run_id }}
          restore-keys: ccache-
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/matrix
          key: matrix-${{ github.run_id }}
          restore-keys: matrix-
      # The history is an artifact of the last scheduled run before this one, since the cache may drop it any day.
      # So a second attempt starts from the same past as the first, and a fork's pull request cannot supply one.
      - id: past
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          artifacts=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=matrix-history&per_page=100")
          run=$(jq --argjson now "$GITHUB_RUN_ID" '[.artifacts[] | select(.expired | not) | .workflow_run
            | select(.head_repository_id == .repository_id and .id < $now) | .id] | max // empty' <<< "$artifacts")
          if [ -n "$run" ]; then
            gh run download "$run" --repo "$GITHUB_REPOSITORY" --name matrix-history --dir "$RUNNER_TEMP/past"
            tar -xf "$RUNNER_TEMP/past/history.tar"
          fi
      # A pull request fails only for what is worse than last night. A night fails until each failure is mended or expected.
      - id: run
        run: |
          words=("$MATRIX_FILE")
          [ "$GITHUB_EVENT_NAME" != pull_request ] || words+=(--baseline)
          mkdir -p "$RUNNER_TEMP/report/logs"
          status=0
          matrix run "${words[@]}" --json > "$RUNNER_TEMP/report/run.json" || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          [ -s "$RUNNER_TEMP/report/run.json" ]
      # Made from run.json, the reports name that file in the commands that run a cell again.
      - working-directory: ${{ runner.temp }}/report
        run: |
          matrix report run.json
          matrix report run.json --format markdown >> "$GITHUB_STEP_SUMMARY"
          matrix report run.json -o index.html
          jq -j '.cells[].log | select(. != "") + "\u0000"' run.json | sort -zu | xargs -0r cp -t logs
      - id: report
        if: ${{ !cancelled() && steps.run.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with: { name: report, path: "${{ runner.temp }}/report", overwrite: true }
      - id: history
        if: ${{ !cancelled() && github.event_name == 'schedule' && steps.run.outcome == 'success' }}
        run: |
          matrix runs --keep 90 > /dev/null
          tar -cf "$RUNNER_TEMP/history.tar" .matrix
      - if: ${{ !cancelled() && steps.history.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with: { name: matrix-history, path: "${{ runner.temp }}/history.tar", retention-days: 90, overwrite: true }
      - if: ${{ !cancelled() && github.event_name == 'schedule' }}
        uses: actions/cache/save@v4
        with:
          path: ~/.cache/ccache
          key: ccache-${{ github.run_id }}
      # With its builds and verdicts, tomorrow's run installs no torch for a cell that has not changed.
      - if: ${{ !cancelled() && github.event_name == 'schedule' }}
        run: |
          mkdir -p ~/.cache/matrix
          find ~/.cache/matrix -mindepth 1 -maxdepth 1 ! -name builds ! -name verdicts -exec rm -rf {} +
          matrix cache --prune 1GB
      - if: ${{ !cancelled() && github.event_name == 'schedule' }}
        uses: actions/cache/save@v4
        with:
          path: ~/.cache/matrix
          key: matrix-${{ github.run_id }}
      - name: End with the status of matrix
        env:
          STATUS: ${{ steps.run.outputs.status }}
        run: exit "$STATUS"

  # One issue is open for as long as the nights fail. No code under test runs in the job that may write it.
  issue:
    needs: matrix
    if: ${{ !cancelled() && github.event_name == 'schedule' && needs.matrix.outputs.report == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions: { contents: read, issues: write }
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - run: pipx install "$MATRIX_WHEEL"
      - uses: actions/download-artifact@v4
        with: { name: report, path: "${{ runner.temp }}/report" }
      - working-directory: ${{ runner.temp }}/report
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: matrix issue run.json
