# Copy to .github/workflows/nightly.yml, beside a matrix.yaml, and set Pages to be deployed by Actions.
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
  # Each shard saves its ccache every night, and a repository's caches share 10 GB.
  CCACHE_MAXSIZE: 1G

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      shards: ${{ steps.plan.outputs.shards }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx install "$MATRIX_WHEEL"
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
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.shards) }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx install "$MATRIX_WHEEL"
      - run: sudo apt-get update && sudo apt-get install -y ccache
      # Ubuntu forbids the mounts without which each torch takes twice the disk.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # Tomorrow's build of a commit compiles only the files that changed, where its torch is the same.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ccache
          key: ccache-${{ strategy.job-index }}-${{ github.run_id }}
          restore-keys: ccache-${{ strategy.job-index }}-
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

  report:
    needs: [plan, shard]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-24.04
    permissions: { actions: read, contents: read, pages: write, id-token: write }
    environment: { name: github-pages, url: "${{ steps.pages.outputs.page_url }}" }
    steps:
      - uses: actions/checkout@v4
      - run: pipx install "$MATRIX_WHEEL"
      - uses: actions/download-artifact@v4
        with: { pattern: shard-*, path: shards }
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
          mapfile -t states < <(find shards -name matrix.db -printf '%h\n')
          status=0
          matrix merge "${states[@]}" --baseline || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          [ "$status" -ne 2 ]
          # The first night has nothing to differ from.
          { matrix diff --format markdown || true; matrix report --format markdown; } >> "$GITHUB_STEP_SUMMARY"
          matrix report -o site/index.html
          matrix report -o site/run.json
          matrix report -o site/junit.xml
          matrix runs --keep 90 > /dev/null
      - id: history
        if: ${{ github.event_name == 'schedule' }}
        run: tar -cf "$RUNNER_TEMP/history.tar" .matrix
      - if: ${{ !cancelled() && steps.history.outcome == 'success' }}
        uses: actions/upload-artifact@v4
        with: { name: nightly-history, path: "${{ runner.temp }}/history.tar", retention-days: 30, overwrite: true }
      - uses: actions/upload-pages-artifact@v3
        with: { path: site, name: "pages-${{ github.run_attempt }}" }
      - id: pages
        uses: actions/deploy-pages@v4
        with: { artifact_name: "pages-${{ github.run_attempt }}" }
      - name: Fail on a change for the worse, or a missing verdict
        if: ${{ !cancelled() && steps.merge.outcome == 'success' }}
        env:
          STATUS: ${{ steps.merge.outputs.status }}
        run: exit "$STATUS"
