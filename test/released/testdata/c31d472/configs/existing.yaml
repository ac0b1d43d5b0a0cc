# Services that have moved into a network, a cluster and a load balancer that were there before.
app: shop
registry: {region: us-east-1}
services:
  api:
    image: {repository: 123456789012.dkr.ecr.us-east-1.amazonaws.com/legacy/api}
    port: 8080
    routes: [{path: /api/*, priority: 30}]
    taskRole: arn:aws:iam::123456789012:role/legacy-task
    executionRole: arn:aws:iam::123456789012:role/legacy-execution
    securityGroups: [sg-0000000e]
    logs: {group: /ecs/legacy}
  joined:
    image: {ecr: shop/api}
    capacity: ec2
    networkMode: bridge
    port: 80
    hostPort: 8080
    targetGroup: arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/legacy/0123456789abcdef
environments:
  prod:
    region: us-east-1
    cluster: {existing: {name: main, capacityProvider: instances, securityGroup: sg-0000000c}}
    loadBalancer:
      existing:
        listener: arn:aws:elasticloadbalancing:us-east-1:123456789012:listener/app/main/0123456789abcdef/0123456789abcdef
        securityGroup: sg-0000000d
        url: https://shop.example.com
    network:
      existing:
        id: vpc-0123abcd
        cidr: 10.9.0.0/16
        subnets: [{zone: us-east-1a, private: subnet-0000000a}, {zone: us-east-1b, private: subnet-0000000b}]
