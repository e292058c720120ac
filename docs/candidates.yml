# Copy to .github/workflows/candidates.yml.
# Each day it compares torch's newest release candidate and its newest nightly with the last release. Each of the two is
# red, with an issue open, for as long as it breaks a package that does not rule it out, or its variants cannot share an extension.
name: candidates
on:
  schedule:
    - cron: "7 14 * * *"
  workflow_dispatch:

permissions:
  contents: read
concurrency: candidates
env:
  # What pip installs matrix from: the path or the URL of a wheel that `./dev wheel` made.
  MATRIX_WHEEL: ${{ vars.MATRIX_WHEEL }}
  # Requirements, wheels or a matrix file, with spaces between them.
  PACKAGES: ecosystem
  PYTHON: "3.12"
  # The build on which the packages are judged. The last release must have it too.
  VARIANT: cu130
  # The builds that must be able to share a CPU extension with that one.
  OTHER_VARIANTS: cpu
  # The packages that are known to break, or that cannot be judged on a runner, with spaces between them.
  EXPECTED: ""

jobs:
  compare:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    permissions: { contents: read, issues: write }
    strategy:
      fail-fast: false
      matrix: { channel: [test, nightly] }
    env:
      CHANNEL: ${{ matrix.channel }}
    steps:
      - uses: actions/checkout@v4
        with: { persist-credentials: false }
      - uses: actions/setup-python@v5
        with: { python-version: "${{ env.PYTHON }}" }
      - run: pipx install "${MATRIX_WHEEL:?set this variable of the repository to a wheel of matrix}"
      # With what was read on earlier days, only new files are fetched. No verdict depends on it.
      - uses: actions/cache/restore@v4
        with:
          path: ~/.cache/matrix
          key: candidates-${{ matrix.channel }}-${{ github.run_id }}
          restore-keys: candidates-${{ matrix.channel }}-
      # The versions are looked up once, so that every comparison is of the same builds.
      - id: versions
        working-directory: ${{ runner.temp }}
        run: |
          jq -n '{python: env.PYTHON, extensions: {recipe: "canary"}, torch: [{id: "release", version: "latest"},
              {id: "next"} + if env.CHANNEL == "test" then {version: "latest", channel: "test"} else {nightly: {last: 1}} end]
            | map(.variants = [env.VARIANT])}' > versions.yaml
          matrix plan versions.yaml --json > plan.json
          if jq -e 'any(.run.columns[]; .version == "")' plan.json > /dev/null; then
            matrix report plan.json --format markdown >> "$GITHUB_STEP_SUMMARY"
            exit 3
          fi
          jq -r '.run.columns[] | "\(.name)=\(.version)"' plan.json >> "$GITHUB_OUTPUT"
      - env:
          RELEASE: ${{ steps.versions.outputs.release }}
          NEXT: ${{ steps.versions.outputs.next }}
        run: |
          compare() {
            for suffix in json md html; do
              matrix compare "${@:2}" --python "$PYTHON" -o "$RUNNER_TEMP/report/$1.$suffix" || [ $? -ne 2 ]
            done
          }
          read -ra packages <<< "$PACKAGES"
          read -ra others <<< "$OTHER_VARIANTS"
          compare packages "$RELEASE+$VARIANT" "$CHANNEL:$NEXT+$VARIANT" --with "${packages[@]}"
          if [ "${#others[@]}" -gt 0 ]; then
            compare variants "$CHANNEL:$NEXT+$VARIANT" "${others[@]/#/$CHANNEL:$NEXT+}"
          fi
          matrix cache --prune 2G
      - uses: actions/cache/save@v4
        with:
          path: ~/.cache/matrix
          key: candidates-${{ matrix.channel }}-${{ github.run_id }}
      - uses: actions/upload-artifact@v4
        with: { name: "report-${{ matrix.channel }}", path: "${{ runner.temp }}/report", overwrite: true }
      # The title names no version, so that it changes, and the issue gets a comment, only when the failures do.
      - working-directory: ${{ runner.temp }}
        run: |
          jq -s --arg expected "$EXPECTED" '
            def package: capture("^(?<name>[\\w.-]*)").name;
            def is_news: package | IN($expected | splits(" +")) | not;
            ([.[].broken[] | select(.declared) | .extension | select(is_news) | package] | unique) as $broken
            | ([.[] | select(.has_packages | not) | .differences[] | select(.affects_cpu) | .cause] | unique) as $differences
            | [($broken | select(. != []) | "it breaks " + join(", ")),
               ($differences | select(. != []) | "its variants differ in " + join(", "))] as $faults
            | if $faults != [] then {status: 1, title: ($faults | join("; "))}
              elif any(.[].not_judged[]; is_news) then {status: 3, title: "not everything could be judged"}
              else {status: 0, title: "it breaks nothing unexpected"} end' report/*.json > result.json
          cat report/*.md > report.md
          cat report.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ github.event_name == 'schedule' }}
        working-directory: ${{ runner.temp }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          matrix issue --name "torch's $CHANNEL channel" --status "$(jq .status result.json)" \
            --title="$(jq -r .title result.json)" --body report.md
      - name: Fail until every break is mended or expected
        run: exit "$(jq .status "$RUNNER_TEMP/result.json")"
