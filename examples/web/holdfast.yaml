# A web service with a migration and a nightly job, and a worker, behind CloudFront.
# Copy it over your project's holdfast.yaml. The command stops until the secrets are set, and says how to set them.
#   holdfast deploy --env prod
app: shop
registry: {region: us-east-1}

services:
  web:
    image: {ecr: shop/app}
    port: 8080
    routes: [{host: www.example.com}]
    healthCheck: {path: /healthz}
    scaling: {min: 2, max: 10, cpuPercent: 60}
    secrets: &secrets {DB_URL: {ssm: !Sub "/shop/${env}/db-url"}}
    preRelease: {command: [app, migrate]}
    jobs:
      report: {schedule: "cron(0 3 * * ? *)", command: [app, report], timeout: 1h}
    alarms: true
  worker:
    image: {ecr: shop/app}
    command: [app, work]
    secrets: *secrets

environments:
  prod:
    region: us-east-1
    protected: true
    notify: {email: ops@example.com}
    network: {nat: perZone, flowLogs: true}
    cluster: {containerInsights: true}
    domain: {hostedZone: Z0123456789ABCDEFGHIJ, zoneName: example.com}
    edge: {staticPaths: [/assets/*]}
