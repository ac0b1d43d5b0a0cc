app: shop
registry:
  region: eu-west-1
defaults:
  env:
    COPILOT_APPLICATION_NAME: !Sub "${app}"
    COPILOT_ENVIRONMENT_NAME: !Sub "${env}"
    COPILOT_SERVICE_NAME: !Sub "${service}"
    COPILOT_SERVICE_DISCOVERY_ENDPOINT: !Sub "${env}.${app}.local"
services:
  mailer:
    image: {repository: ghcr.io/acme/mailer}
    cpu: 256
    memory: 512
    count: 1
    logs:
      retentionDays: 14
      fireLens:
        image: "public.ecr.aws/aws-observability/aws-for-fluent-bit:stable"
        options:
          Name: datadog
          TLS: "on"
        secrets:
          apikey: {ssm: /shop/datadog}
  orders:
    image: {repository: ghcr.io/acme/orders, credentials: shop/ghcr-token-json}
    cpu: 256
    memory: 512
    architecture: arm64
    port: 8080
    routes:
      - {host: !Sub "orders.${env}.${app}.internal", path: /orders}
      - {host: !Sub "orders.${env}.${app}.internal", path: "/orders/*"}
    loadBalancer: internal
    healthCheck:
      path: /
      interval: 30s
      timeout: 5s
      healthyAfter: 5
      unhealthyAfter: 2
    deployment:
      drain: 1m
      minPercent: 0
      maxPercent: 100
    count: 1
    probe:
      command: ["./orders", ping]
      retries: 2
      startPeriod: 20s
    ephemeralStorage: 50
    volumes:
      invoices: {efs: {fileSystem: fs-0123abcd}}
      scratch: {}
    mounts: [{volume: invoices, path: /invoices}, {volume: scratch, path: /scratch, readOnly: true}]
    overrides:
      taskDefinition:
        Volumes: [{Name: invoices, EFSVolumeConfiguration: {FilesystemId: fs-0123abcd, RootDirectory: /invoices}}]
      container:
        Ulimits: [{Name: nofile, SoftLimit: "4096", HardLimit: "8192"}]
    sidecars:
      aws-otel-collector:
        image: "public.ecr.aws/aws-observability/aws-otel-collector:v0.17.0"
        command: ["--config=/etc/ecs/ecs-xray.yaml"]
    permissions: [{actions: ["xray:PutTraceSegments", "xray:PutTelemetryRecords", "xray:GetSamplingRules", "xray:GetSamplingTargets", "xray:GetSamplingStatisticSummaries"], resources: ["*"]}]
    discovery: cloudMap
    allowFrom: [mailer, report, web]
  report:
    image: {ecr: shop-report}
    cpu: 256
    memory: 512
    count: 0
    jobs:
      report:
        schedule: "cron(0 3 ? * 2-6 *)"
        timeout: 1h30m
  web:
    image: {ecr: shop-web}
    cpu: 512
    memory: 1024
    port: 3000
    target: proxy
    healthCheck:
      path: /up
      interval: 30s
      timeout: 5s
      healthyAfter: 5
      unhealthyAfter: 2
    deployment:
      drain: 1m
    command: [bin/serve, "--banner", "Hello there", "--env", !Sub "${env}"]
    env:
      VERSION: "1.10"
      BUCKET: !Sub "${app}-${env}-uploads"
      DB_HOST: !ImportValue "${env}-db-host"
    secrets:
      TOKEN: {ssm: !Sub "/copilot/${app}/${env}/secrets/TOKEN"}
      DB_PASSWORD: {secretsManager: shop/db, field: password}
    after:
      proxy: start
    exec: true
    sidecars:
      proxy:
        image: "public.ecr.aws/nginx/nginx:1.27"
        ports: [{port: 80}]
    discovery: cloudMap
    allowFrom: [mailer, orders, report]
environments:
  prod:
    region: eu-west-1
    network:
      cidr: "10.8.0.0/16"
      nat: perZone
      flowLogs: true
    cluster:
      containerInsights: true
    namespace: prod.shop.local
    loadBalancer:
      certificate: "arn:aws:acm:eu-west-1:111122223333:certificate/0a1b2c3d-1111-2222-3333-444455556666"
      dropInvalidHeaders: false
    internalLoadBalancer: {dropInvalidHeaders: false}
    services:
      orders:
        securityGroups: [sg-0123abcd]
      web:
        routes:
          - {host: shop.example.com, path: "/*"}
        spot: {base: 2, spotWeight: 1}
        scaling:
          min: 2
          max: 10
          cpuPercent: 70
          cooldown: {in: 2m, out: 1m}
        env:
          LOG_LEVEL: warn
  test:
    region: us-east-1
    network:
      tasks: public
    namespace: test.shop.local
    loadBalancer:
      dropInvalidHeaders: false
    internalLoadBalancer: {dropInvalidHeaders: false}
    services:
      web:
        routes:
          - {path: "/*"}
        count: 1
        env:
          LOG_LEVEL: debug
