# yaml-language-server: $schema=holdfast.schema.json
app: shop

registry:
  region: us-east-1

services:
  api:
    image: {ecr: shop/api}
    port: 8080
    cpu: 512
    memory: 1024
    routes: [{path: /api/*}]
    healthCheck: {path: /healthz}
    scaling: {min: 2, max: 10, cpuPercent: 60}
    env: {LOG_LEVEL: info}
  worker:
    image: {ecr: shop/worker}
    count: 1

environments:
  dev:
    region: us-east-1
  prod:
    region: us-east-1
    network: {zones: 3}
    services:
      api: {cpu: 1024, memory: 2048}
      worker: {enabled: false}
