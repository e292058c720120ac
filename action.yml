name: matrix
description: Run a matrix of PyTorch extensions and torch builds, or check that the binaries of a lock fit together.

inputs:
  file:
    description: The matrix file to run.
    default: matrix.yaml
  requirements:
    description: A requirements file, pylock.toml or uv.lock to check, in place of running a matrix.
  arguments:
    description: Further arguments, such as --gpu h100. They are split at spaces and line ends.
  wheel:
    description: The path or URL of a wheel of matrix. Without it, matrix is compiled, which takes minutes.
  history:
    description: With true, the runs of the default branch are kept in an artifact. The job needs `actions` read.
    default: "true"
  issue:
    description: With true, a scheduled run keeps one issue open while it fails. The job needs `issues` write.
    default: "false"
  token:
    description: The token that reads the history and writes the issue.
    default: ${{ github.token }}

outputs:
  json:
    description: The path of the result as JSON.
    value: ${{ steps.matrix.outputs.json }}

runs:
  using: composite
  steps:
    - name: Install matrix
      shell: bash
      env:
        WHEEL: ${{ inputs.wheel }}
      run: |
        if [ -z "$WHEEL" ]; then
          "$GITHUB_ACTION_PATH/dev" build
          program=$GITHUB_ACTION_PATH/build/matrix
        else
          python3 -m venv "$RUNNER_TEMP/matrix"
          "$RUNNER_TEMP/matrix/bin/pip" install -q "$WHEEL"
          program=$RUNNER_TEMP/matrix/bin/matrix
        fi
        # Only the program, so that the job keeps its own Python and uv.
        mkdir -p "$RUNNER_TEMP/matrix/path"
        ln -sf "$program" "$RUNNER_TEMP/matrix/path/matrix"
        echo "$RUNNER_TEMP/matrix/path" >> "$GITHUB_PATH"
    # The history is an artifact of the last run before this one that wrote any, since the cache may drop it any day.
    # A fork's pull request cannot supply one. A state folder that the job brought itself is left as it is.
    - id: past
      name: Fetch the history
      if: ${{ inputs.history == 'true' && inputs.requirements == '' }}
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        JOB_INDEX: ${{ strategy.job-index }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        name=matrix-history-$(printf '%s\n' "$GITHUB_WORKFLOW" "$GITHUB_JOB" "$JOB_INDEX" | sha256sum | cut -c1-12)
        fetch() {
          artifacts=$(gh api "repos/$GITHUB_REPOSITORY/actions/artifacts?name=$name&per_page=100") || return
          run=$(jq --argjson now "$GITHUB_RUN_ID" '[.artifacts[] | select(.expired | not) | .workflow_run
            | select(.head_repository_id == .repository_id and .id < $now) | .id] | max // empty' <<< "$artifacts") || return
          [ -n "$run" ] || return 0
          gh run download "$run" --repo "$GITHUB_REPOSITORY" --name "$name" --dir "$RUNNER_TEMP/matrix/past" || return
          tar -xf "$RUNNER_TEMP/matrix/past/history.tar"
        }
        if [ ! -e "$RUNNER_TEMP/matrix/fetched" ]; then
          [ ! -e .matrix ] || exit 0
          if ! fetch; then
            echo "::warning::matrix cannot read its history, and so writes none. The job needs the permission actions: read."
            exit 0
          fi
          touch "$RUNNER_TEMP/matrix/fetched"
        fi
        case $GITHUB_EVENT_NAME:$GITHUB_REF in
          schedule:* | "push:refs/heads/$DEFAULT_BRANCH" | "workflow_dispatch:refs/heads/$DEFAULT_BRANCH")
            echo "name=$name" >> "$GITHUB_OUTPUT" ;;
        esac
    - id: matrix
      name: Run matrix
      shell: bash
      env:
        FILE: ${{ inputs.file }}
        REQUIREMENTS: ${{ inputs.requirements }}
        ARGUMENTS: ${{ inputs.arguments }}
        JOB_INDEX: ${{ strategy.job-index }}
      run: |
        words=(run "$FILE")
        [ -z "$REQUIREMENTS" ] || words=(check -r "$REQUIREMENTS")
        # Ubuntu forbids the mounts without which each cell has to link a copy of its torch. A runner of your own is left as it is.
        if [ -z "$REQUIREMENTS" ] && [ "${RUNNER_ENVIRONMENT-}" = github-hosted ]; then
          sudo -n sysctl -qw kernel.apparmor_restrict_unprivileged_userns=0 || echo "matrix will copy where it cannot mount"
        fi
        read -ra more <<< "${ARGUMENTS//$'\n'/ }"
        folder=$(mktemp -d "$RUNNER_TEMP/matrix-XXXXXX")
        status=0
        matrix "${words[@]}" "${more[@]}" --json > "$folder/run.json" || status=$?
        [ -s "$folder/run.json" ] || exit "$status"
        {
          echo "status=$status"
          echo "folder=$folder"
          echo "json=$folder/run.json"
          echo "name=matrix-report-$GITHUB_JOB-$(printf '%s\n' "$JOB_INDEX" "${words[@]}" "$ARGUMENTS" | sha256sum | cut -c1-8)"
        } >> "$GITHUB_OUTPUT"
        # Made from run.json, the reports name that file in the commands that run a cell again.
        cd "$folder"
        matrix report run.json
        matrix report run.json --format markdown >> "$GITHUB_STEP_SUMMARY"
        matrix report run.json -o index.html
        mkdir logs
        python3 -c 'import json, shutil
        for log in {cell["log"] for cell in json.load(open("run.json", "rb"))["cells"]} - {""}: shutil.copy(log, "logs")'
    - name: Upload the page and the logs
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.matrix.outputs.name }}
        path: ${{ steps.matrix.outputs.folder }}
        overwrite: true
    - id: history
      name: Pack the history
      if: ${{ steps.past.outputs.name != '' }}
      shell: bash
      run: |
        [ -e .matrix/matrix.db ] || exit 0
        matrix runs --keep 90 > /dev/null
        tar -cf "$RUNNER_TEMP/matrix/history.tar" .matrix
        echo "file=$RUNNER_TEMP/matrix/history.tar" >> "$GITHUB_OUTPUT"
    - name: Upload the history
      if: ${{ steps.history.outputs.file != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.past.outputs.name }}
        path: ${{ steps.history.outputs.file }}
        retention-days: 90
        overwrite: true
    - name: Update the issue
      if: ${{ inputs.issue == 'true' && github.event_name == 'schedule' }}
      shell: bash
      working-directory: ${{ steps.matrix.outputs.folder }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        JOB_INDEX: ${{ strategy.job-index }}
        SUBJECT: ${{ inputs.requirements || inputs.file }}
      run: |
        [ "${JOB_INDEX:-0}" = 0 ] || SUBJECT+=" ($((JOB_INDEX + 1)))"
        matrix issue run.json --name="$GITHUB_WORKFLOW, $GITHUB_JOB, $SUBJECT"
    - name: End with the status of matrix
      shell: bash
      env:
        STATUS: ${{ steps.matrix.outputs.status }}
      run: exit "$STATUS"
