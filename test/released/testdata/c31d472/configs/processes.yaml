# Processes, jobs, every container key, every kind of role, and two accounts.
app: shop
registry: {account: "111111111111", region: us-east-1}
tags: {stage: !Sub "${env}"}
defaults:
  image: {ecr: shop/app, formerly: [{ecr: shop/old}, {repository: ghcr.io/acme/app, credentials: ghcr}]}
services:
  web:
    cpu: 1024
    memory: 2048
    port: 3000
    routes: [{host: !Sub "${env}.example.com", priority: 20}]
    stickiness: 1h
    healthCheck: {path: /up, port: 3000, codes: "200-399", interval: 15s, timeout: 5s, healthyAfter: 3, unhealthyAfter: 4, gracePeriod: 90s}
    scaling: {min: 2, max: 10, cpuPercent: 60, memoryPercent: 70, cooldown: {in: 10m, out: 2m}}
    deployment: {strategy: canary, stepPercent: 20, stepTime: 2m, bakeTime: 3m, rollbackAlarms: [latency], drain: 45s, timeout: 40m}
    allowFrom: [tool]
    alarms: true
    exec: true
    env: {MODE: web, THREADS: 5}
    secrets: {KEY: {ssm: !Sub "/shop/${env}/key"}}
    preRelease: {command: [migrate], timeout: 10m}
    postRelease: {command: [smoke], timeout: 5m}
    jobs:
      nightly: {schedule: "cron(0 3 * * ? *)", timeZone: Europe/Paris, command: [nightly], env: {FORMAT: csv}, cpu: 2048, memory: 4096, timeout: 1h}
    processes:
      admin: {port: 3000, routes: [{host: !Sub "admin-${env}.example.com"}], discovery: cloudMap, allowFrom: [tool], deployment: {strategy: linear}}
      bulk:
        command: [bulk]
        capacity: ec2
        placement: {memberOf: ["attribute:ecs.os-type == linux"], distinctInstance: true}
        scaling: {max: 20, cpuPercent: 70, schedules: {nights: {schedule: "cron(0 22 * * ? *)", max: 5}}}
      mail-2:
        command: [mail]
        count: 2
        env: {MODE: mail, THREADS: null}
        deployment: {minPercent: 50, maxPercent: 150, settle: 1m}
        jobs: {digest: {schedule: "rate(30 minutes)", command: [digest]}}
  tool:
    serviceName: tool
    architecture: arm64
    platformVersion: 1.4.0
    managedTags: false
    propagateTags: taskDefinition
    tags: {owner: tools}
    cpu: 512
    entryPoint: [tini, --]
    envFiles: [s3://shop-settings/tool.env]
    user: "1000:1000"
    workingDirectory: /srv
    ports: [{port: 8125, udp: true}]
    probe: {command: [CMD-SHELL, "test -f /tmp/up"], interval: 20s, timeout: 4s, retries: 2, startPeriod: 30s}
    readOnlyRoot: true
    ephemeralStorage: 50
    memoryReservation: 256
    ulimits: {nofile: {soft: 1024, hard: 4096}}
    labels: {team: tools}
    after: {setup: success}
    volumes:
      scratch: {}
      files: {efs: {fileSystem: fs-0123abcd, accessPoint: fsap-0123456789abcdef0}}
    mounts: [{volume: scratch, path: /tmp}, {volume: files, path: /files, readOnly: true}]
    permissions:
      - {actions: [s3:GetObject], resources: ["arn:aws:s3:::files/*"], conditions: {Bool: {aws:SecureTransport: ["true"]}}}
      - {actions: [s3:DeleteObject], resources: ["arn:aws:s3:::files/*"], deny: true}
    sidecars:
      setup: {command: [setup], essential: false, cpu: 64, memory: 128, mounts: [{volume: scratch, path: /out}]}
  reports:
    count: 0
    jobs: {weekly: {schedule: "cron(0 5 ? * MON *)"}}
x-environment: &environment
  namespace: shop.internal
  ec2: {min: 1, max: 4, disk: 50, ami: ami-0123456789abcdef0}
  domain: {hostedZone: Z0123456789ABCDEFGHIJ, zoneName: example.com}
  infrastructure:
    review: {github: {repository: acme/infra, pullRequests: true}}
    deploy: {github: {repository: acme/infra, environment: deploys}}
    operator: {principal: "arn:aws:iam::111111111111:role/on-call"}
environments:
  dev:
    <<: *environment
    account: "111111111111"
    region: us-east-1
    createGithubProvider: true
    network: {cidr: 10.1.0.0/16, zoneNames: [us-east-1a, us-east-1b], endpoints: [sqs]}
    edge: {staticPaths: [/assets/*], cachedPaths: [/images/*], accessLogs: true}
    pipelines:
      shop: {staticFiles: true, readLogs: true, github: {repository: acme/shop, branch: main}}
  prod:
    <<: *environment
    account: "222222222222"
    region: eu-west-1
    profile: prod
    protected: true
    promotion: {from: dev, required: true}
    services: {web: {protocol: http2}}
    loadBalancer:
      idleTimeout: 2m
      accessLogs: true
      allowFrom: [203.0.113.0/24]
      webAcl: arn:aws:wafv2:eu-west-1:222222222222:regional/webacl/shop/11111111-2222-3333-4444-555555555555
    notify: {email: ops@example.com, slack: {workspace: T0123ABCD, channel: C0123ABCD}}
    pipelines:
      gitlab: {services: [web], oidc: {provider: gitlab.com, subject: "project_path:acme/shop:ref_type:branch:ref:main"}}
      jenkins: {principal: "arn:aws:iam::111111111111:role/jenkins"}
