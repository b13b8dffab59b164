# Judges the merged entries, and publishes the leaderboard and the statements on GitHub Pages.
name: Publish

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

concurrency:
  group: publish

jobs:
  board:
    runs-on: [self-hosted, linux]
    timeout-minutes: 360
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the history says which of two like entries came first
          persist-credentials: false
      - name: Judge and rank
        env:
          CONTEST_HOME: ${{ vars.CONTEST_HOME }}
        run: .github/scripts/publish_board.sh "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: ${{ runner.temp }}/site

  deploy:
    needs: board
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4
