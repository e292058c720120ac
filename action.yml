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
    - id: matrix
      name: Run matrix
      shell: bash
      env:
        FILE: ${{ inputs.file }}
        REQUIREMENTS: ${{ inputs.requirements }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        words=(run "$FILE")
        [ -z "$REQUIREMENTS" ] || words=(check -r "$REQUIREMENTS")
        # Ubuntu forbids the mounts without which each torch takes twice the disk. A runner of your own is left as it is.
        if [ -z "$REQUIREMENTS" ] && [ "${RUNNER_ENVIRONMENT-}" = github-hosted ]; then
          sudo -n sysctl -qw kernel.apparmor_restrict_unprivileged_userns=0 || echo "matrix will copy where it cannot mount"
        fi
        read -ra more <<< "${ARGUMENTS//$'\n'/ }"
        result=$(mktemp "$RUNNER_TEMP/matrix-XXXXXX.json")
        status=0
        matrix "${words[@]}" "${more[@]}" --json > "$result" || status=$?
        if [ -s "$result" ]; then
          echo "json=$result" >> "$GITHUB_OUTPUT"
          matrix report "$result"
          matrix report "$result" --format markdown >> "$GITHUB_STEP_SUMMARY"
        fi
        exit "$status"
