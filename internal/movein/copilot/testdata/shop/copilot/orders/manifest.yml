name: orders
type: Backend Service
image:
  location: ghcr.io/acme/orders:2.4
  credentials: shop/ghcr-token-json
  port: 8080
  healthcheck:
    command: [CMD, ./orders, ping]
    start_period: 20s
http:
  path: orders
platform: linux/arm64
storage:
  ephemeral: 50
  volumes:
    invoices:
      path: /invoices
      read_only: false
      efs: {id: fs-0123abcd, root_dir: /invoices}
    scratch:
      path: /scratch
deployment:
  rolling: recreate
observability:
  tracing: awsxray
taskdef_overrides:
  - path: ContainerDefinitions[0].Ulimits[-]
    value: {Name: nofile, SoftLimit: 4096, HardLimit: 8192}
environments:
  prod:
    network: {vpc: {placement: private, security_groups: [sg-0123abcd]}}
