# Judges a pull request's entries, and answers with a comment.
#
# pull_request_target runs this file and the scripts as the main branch has them, so a pull request
# cannot change them. Its commit is fetched as data, and never checked out here. The job that runs
# the entries holds no token that can write, and the job that can write runs nothing of theirs.
name: Judge

on:
  pull_request_target:
    branches: [main]
    paths: ["entries/**"]

permissions: {}

concurrency:
  group: judge-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  judge:
    runs-on: [self-hosted, linux]
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Fetch the pull request
        env:
          HEAD: ${{ github.event.pull_request.head.sha }}
          TOKEN: ${{ github.token }}
        run: |
          GIT_CONFIG_VALUE_0="Authorization: Basic $(printf 'x-access-token:%s' "$TOKEN" | base64 -w0)" \
            GIT_CONFIG_KEY_0=http.extraHeader GIT_CONFIG_COUNT=1 git fetch --no-tags origin "$HEAD"
      - name: Judge it
        env:
          HEAD: ${{ github.event.pull_request.head.sha }}
          AUTHOR: ${{ github.event.pull_request.user.login }}
          CONTEST_HOME: ${{ vars.CONTEST_HOME }}
        run: .github/scripts/judge_pull_request.sh "$HEAD" "$AUTHOR" "$RUNNER_TEMP/comment.md"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: comment
          path: ${{ runner.temp }}/comment.md

  comment:
    needs: judge
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: comment
      - name: Post the comment
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: gh pr comment "$NUMBER" --body-file comment.md
