# For an application's repository: builds an image, pushes it and releases it. It needs no Go and no CDK.
name: release
on:
  push:
    branches: [main]

permissions:
  contents: read
  id-token: write

# One at a time, so that an older commit's slow build cannot be released over a newer one's.
concurrency: release

env:
  HOLDFAST_APP: ${{ vars.HOLDFAST_APP }}
  SERVICE: api
  REPOSITORY: shop/api

jobs:
  dev:
    runs-on: ubuntu-latest
    environment: dev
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
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.PIPELINE_ROLE }} # a PipelineRole output of the release stack
          aws-region: ${{ vars.AWS_REGION }}
      - id: ecr
        uses: aws-actions/amazon-ecr-login@v2
        with:
          registries: ${{ vars.REGISTRY_ACCOUNT }} # by default, the role's own account
      - name: Build, push and release
        env:
          REGISTRY: ${{ steps.ecr.outputs.registry }}
        run: |
          tag=$GITHUB_SHA-$GITHUB_RUN_NUMBER-$GITHUB_RUN_ATTEMPT # tags are immutable, so a rerun needs its own
          docker build --tag "$REGISTRY/$REPOSITORY:$tag" .
          docker push "$REGISTRY/$REPOSITORY:$tag"
          holdfast release "$SERVICE" --env dev --image "$tag" --note "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"

  prod:
    needs: dev
    runs-on: ubuntu-latest
    environment: prod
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
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.PIPELINE_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
      - name: Promote what last succeeded in dev
        run: holdfast promote "$SERVICE" --from dev --to prod
