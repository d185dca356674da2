# GitHub Actions runs this from the root of a repository. Set the repository variable TRAIPSE_GIT to the URL of traipse's source.
name: traipse
on: [push, pull_request]
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --git "$TRAIPSE_GIT" traipse
        env:
          TRAIPSE_GIT: ${{ vars.TRAIPSE_GIT }}
      - run: COMMAND
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: traipse
          path: report.html
