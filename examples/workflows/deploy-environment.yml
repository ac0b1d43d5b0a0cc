# Deploys one environment, with its releases frozen meanwhile. deploy.yml calls it.
name: deploy an environment
on:
  workflow_call:
    inputs:
      environment:
        description: The environment's name, in holdfast.yaml and on GitHub
        type: string
        required: true
      registry:
        description: Whether to deploy the registry too, which must be in the same account
        type: boolean
        default: false

permissions:
  contents: read
  id-token: write

jobs:
  deploy:
    runs-on: ubuntu-latest
    environment: ${{ inputs.environment }}
    concurrency: deploy-${{ inputs.environment }}
    env:
      HOLDFAST_APP: ${{ vars.HOLDFAST_APP }}
      ENVIRONMENT: ${{ inputs.environment }}
      MARK: deploy-run-${{ github.run_id }}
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
      - id: credentials
        uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.DEPLOY_ROLE }} # the DeployRole output of the release stack
          aws-region: ${{ vars.AWS_REGION }}
      - name: Deploy the registry
        if: inputs.registry
        run: npx cdk deploy --app cdk.out --require-approval never registry
      - name: Freeze, and let running releases end
        run: sh .github/scripts/deploy-freeze.sh take "$ENVIRONMENT" "$MARK"
      - name: Deploy
        run: npx cdk deploy --app cdk.out --require-approval never --concurrency 4 "$ENVIRONMENT/*"
      - name: Renew the credentials, which a long deploy outlasts
        if: always() && steps.credentials.outcome == 'success'
        uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.DEPLOY_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
          unset-current-credentials: true
      - name: Lift this deploy's freeze
        if: always() && steps.credentials.outcome == 'success'
        run: sh .github/scripts/deploy-freeze.sh lift "$ENVIRONMENT" "$MARK"
