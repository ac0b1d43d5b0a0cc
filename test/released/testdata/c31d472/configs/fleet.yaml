# ARM instances with an internal service packed onto them, and a daemon on each.
#   npx cdk deploy 'prod/*' -c config=examples/fleet/holdfast.yaml
app: search
registry: {region: eu-west-1}

services:
  index:
    image: {ecr: search/index}
    capacity: ec2
    architecture: arm64
    networkMode: bridge
    memory: 2048
    port: 9200
    loadBalancer: internal
    routes: [{path: /*}]
    scaling: {min: 2, max: 12, cpuPercent: 60}
    placement: {strategies: [{spread: zone}, {binpack: memory}]}
  agent:
    image: {ecr: search/agent}
    capacity: ec2
    architecture: arm64
    networkMode: bridge
    memory: 128
    daemon: true
    volumes: {logs: {hostPath: /var/log}}
    mounts: [{volume: logs, path: /host/log, readOnly: true}]

environments:
  prod:
    region: eu-west-1
    network: {nat: none, flowLogs: true}
    cluster: {containerInsights: true}
    ec2: {architecture: arm64, instanceType: m7g.large, min: 2, max: 6}
    loadBalancer: {enabled: false}
    internalLoadBalancer: {}
