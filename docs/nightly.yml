# Copy to .github/workflows/nightly.yml, beside a matrix.yaml, and set Pages to be deployed by Actions.
# It is red, with one issue open, for as long as a cell fails that the matrix file does not expect to.
name: nightly
on:
  schedule:
    - cron: "17 13 * * *"
  workflow_dispatch:

permissions:
  contents: read
concurrency: nightly
env:
  MATRIX_FILE: matrix.yaml
  # What pip installs matrix from: the path or the URL of a wheel that `./dev wheel` made.
  MATRIX_WHEEL: ${{ vars.MATRIX_WHEEL }}
  # Each shard saves its ccache and its builds every night, and a repository's caches share 10 GB.
  CCACHE_MAXSIZE: 1G

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    outputs:
      shards: ${{ steps.plan.outputs.shards }}
    steps:
      # Builds need the submodules, and many take their version from the tags.
      - uses: actions/checkout@v4
        with: { submodules: recursive, fetch-depth: 0, persist-credentials: false }
      - run: pipx install "${MATRIX_WHEEL:?set this variable of the repository to a wheel of matrix}"
      # One lock for all shards, so that a nightly that appears meanwhile does not split them.
      - id: plan
        run: |
          matrix plan "$MATRIX_FILE" --json > "$RUNNER_TEMP/plan.json"
          shards=$(matrix plan "$MATRIX_FILE" --lock "$RUNNER_TEMP/plan.json" --format github)
          echo "shards=$shards" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with: { name: plan, path: "${{ runner.temp }}/plan.json", overwrite: true }

  shard:
    needs: plan
    name: ${{ matrix.shard }} ${{ matrix.torch }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.shards) }}
    steps:
      - uses: actions/checkout@v4
        with: { submodules: recursive, fetch-depth: 0, persist-credentials: false }
      - run: pipx install "$MATRIX_WHEEL"
      - run: sudo apt-get update && sudo apt-get install -y ccache
      # Ubuntu forbids the mounts without which each cell has to link a copy of its torch.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # Tomorrow's build of a commit compiles only the files that changed, where its torch is the same.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ccache
          key: ccache-${{ strategy.job-index }}-${{ github.run_id }}
          restore-keys: ccache-${{ strategy.job-index }}-
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/matrix
          key: matrix-${{ strategy.job-index }}-${{ github.run_id }}
          restore-keys: matrix-${{ strategy.job-index }}-
      - uses: actions/download-artifact@v4
        with: { name: plan, path: "${{ runner.temp }}" }
      # Only the merged run can say whether the night was good.
      - env:
          SHARD: ${{ matrix.shard }}
        run: |
          matrix run "$MATRIX_FILE" --lock "$RUNNER_TEMP/plan.json" --shard "$SHARD" --retries 1 \
            --state "$RUNNER_TEMP/shard" || [ $? -ne 2 ]
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with: { name: "shard-${{ strategy.job-index }}", path: "${{ runner.temp }}/shard", overwrite: true }
      # With its builds and verdicts, tomorrow's run installs no torch for a cell that has not changed.
      - if: ${{ !cancelled() }}
        run: |
          mkdir -p ~/.cache/matrix
          find ~/.cache/matrix -mindepth 1 -maxdepth 1 ! -name builds ! -name verdicts -exec rm -rf {} +
          matrix cache --prune 500MB
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: ~/.cache/matrix
          key: matrix-${{ strategy.job-index }}-${{ github.run_id }}

  # This job runs none of the code under test, so it may hold the right to write issues.
  report:
    needs: [plan, shard]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions: { actions: read, contents: read, issues: write }
    outputs:
      site: ${{ steps.site.outcome }}
      attempt: ${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - run: pipx install "$MATRIX_WHEEL"
      - uses: actions/download-artifact@v4
        with: { pattern: shard-*, path: "${{ runner.temp }}/shards" }
      # The history is an artifact of the last scheduled run before this one, since the cache may drop it any day.
      # So a second attempt starts from the same past as the first, and a fork's pull request cannot supply one.
      - id: past
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          artifacts=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=nightly-history&per_page=100")
          run=$(jq --argjson now "$GITHUB_RUN_ID" '[.artifacts[] | select(.expired | not) | .workflow_run
            | select(.head_repository_id == .repository_id and .id < $now) | .id] | max // empty' <<< "$artifacts")
          if [ -n "$run" ]; then
            gh run download "$run" --repo "$GITHUB_REPOSITORY" --name nightly-history --dir "$RUNNER_TEMP/past"
            tar -xf "$RUNNER_TEMP/past/history.tar"
          fi
      - id: merge
        run: |
          mapfile -t states < <(find "$RUNNER_TEMP/shards" -name matrix.db -printf '%h\n')
          mkdir -p "$RUNNER_TEMP/report/logs"
          status=0
          matrix merge "${states[@]}" --json > "$RUNNER_TEMP/report/run.json" || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          [ -s "$RUNNER_TEMP/report/run.json" ]
      # Made from run.json, the reports name that file in the commands that run a cell again.
      - working-directory: ${{ runner.temp }}/report
        run: |
          matrix report run.json
          matrix report run.json --format markdown >> "$GITHUB_STEP_SUMMARY"
          matrix report run.json -o index.html
          matrix report run.json -o junit.xml
          jq -j '.cells[].log | select(. != "") + "\u0000"' run.json | sort -zu | xargs -0r cp --backup=numbered -t logs
      # The first night has nothing to differ from.
      - run: matrix diff --format markdown >> "$GITHUB_STEP_SUMMARY" || true
      - id: history
        if: ${{ !cancelled() && github.event_name == 'schedule' && steps.merge.outcome == 'success' }}
        run: |
          matrix runs --keep 90 > /dev/null
          tar -cf "$RUNNER_TEMP/history.tar" .matrix
      - if: ${{ !cancelled() && steps.history.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with: { name: nightly-history, path: "${{ runner.temp }}/history.tar", retention-days: 90, overwrite: true }
      - if: ${{ !cancelled() && steps.merge.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with: { name: report, path: "${{ runner.temp }}/report", overwrite: true }
      - if: ${{ !cancelled() && github.event_name == 'schedule' && steps.merge.outcome == 'success' }}
        working-directory: ${{ runner.temp }}/report
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: matrix issue run.json
      - id: site
        if: ${{ !cancelled() && steps.merge.outcome == 'success' }}
        run: |
          mkdir "$RUNNER_TEMP/site"
          cp "$RUNNER_TEMP"/report/{index.html,run.json,junit.xml} "$RUNNER_TEMP/site"
      - if: ${{ !cancelled() && steps.site.outcome == 'success' }}
        uses: actions/upload-pages-artifact@v3
        with: { path: "${{ runner.temp }}/site", name: "pages-${{ github.run_attempt }}" }
      - name: Fail until every cell has a verdict, and every failure is mended or expected
        if: ${{ !cancelled() && steps.merge.outcome == 'success' }}
        env:
          STATUS: ${{ steps.merge.outputs.status }}
        run: exit "$STATUS"

  # A job of its own, so that a repository without Pages still has its history and its issue.
  pages:
    needs: report
    if: ${{ !cancelled() && needs.report.outputs.site == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions: { pages: write, id-token: write }
    environment: { name: github-pages, url: "${{ steps.pages.outputs.page_url }}" }
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
        with: { artifact_name: "pages-${{ needs.report.outputs.attempt }}" }
