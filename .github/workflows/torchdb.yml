# Proposes a record for each new release of torch. docs/torchdb.md says what a record holds.
# It fails until the repository's settings allow GitHub Actions to create pull requests.
name: torchdb
on:
  schedule:
    - cron: "41 5 * * *"
  workflow_dispatch:

permissions:
  contents: write
  pull-requests: write
concurrency: torchdb

jobs:
  add:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git gh g++-aarch64-linux-gnu
      - uses: actions/checkout@v4
      # It writes nothing where the newest release has its records already.
      - run: ./dev torchdb add torch --python 3.10 3.11 3.12 3.13 --cpu x86_64 aarch64 --into torches
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git config --global safe.directory "$PWD"
          git add torches
          name=$(git diff --cached --name-only | sed -n '1s/^torches.[0-9]*-\(.*\)-[a-z0-9_]*\.torch$/\1/p')
          [ -n "$name" ] || exit 0
          # A branch proves nothing: the pull request for it may have been refused.
          proposed=$(gh pr list --head "torchdb/$name" --state all --json number --jq length)
          [ "$proposed" = 0 ] || exit 0
          ./dev test tests/e2e/test_torchdb.py
          git switch -c "torchdb/$name"
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com commit -m "Record torch $name"
          git push --force origin HEAD
          gh pr create --head "torchdb/$name" --title "Record torch $name" --body "Made by matrix torchdb add."
