# For the infrastructure repository: shows what a pull request would do to each environment.
name: review
on: pull_request

permissions:
  contents: read
  id-token: write
  pull-requests: write

concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    # GitHub gives a fork's pull request no identity token.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include: # each role is the ReviewRole output of that environment's release stack
          - {environment: dev, region: us-east-1, role: DEV_REVIEW_ROLE}
          - {environment: prod, region: us-east-1, role: PROD_REVIEW_ROLE}
    env:
      ENVIRONMENT: ${{ matrix.environment }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install holdfast
        env:
          HOLDFAST_URL: ${{ vars.HOLDFAST_URL }}
        run: |
          sh .github/scripts/install-holdfast.sh "$HOLDFAST_URL" "$RUNNER_TEMP/bin"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Synthesize, with no credentials
        run: |
          npm install --no-audit --no-fund
          npx cdk synth --quiet -c env="$ENVIRONMENT"
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars[matrix.role] }}
          aws-region: ${{ matrix.region }}
      - name: Diff the templates
        # The default method makes a change set, which the review role may not.
        run: npx cdk diff --app cdk.out --method=template --exclusively "$ENVIRONMENT/*"
      - name: Plan, and fail on a danger
        run: holdfast plan --env "$ENVIRONMENT" --format markdown > plan.md
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: |
          [ -s plan.md ] || exit 0
          mark="<!-- holdfast plan $ENVIRONMENT -->"
          { echo "$mark"; echo "## $ENVIRONMENT"; cat plan.md; } > comment.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          earlier=$(gh api --paginate "$issues/$PULL_REQUEST/comments" \
            --jq ".[] | select(.user.login == \"github-actions[bot]\" and (.body | startswith(\"$mark\"))) | .id" | tail -n 1)
          if [ -n "$earlier" ]; then
            gh api --silent --method PATCH "$issues/comments/$earlier" --field body=@comment.md
          else
            gh api --silent "$issues/$PULL_REQUEST/comments" --field body=@comment.md
          fi
