# The two templates beside this file are what c31d472 made of it. They are never rewritten.
app: shop
registry: {region: us-east-1}
services:
  api:
    image: {ecr: shop/api}
    exec: true
    jobs: {report: {schedule: 'cron(30 * * * ? *)', command: [report], timeout: 5m}}
    processes: {mail: {command: [mail], serviceName: mail}}
environments:
  dev:
    region: us-east-1
    cluster: {existing: {name: main}}
    infrastructure: {operator: {principal: 'arn:aws:iam::123456789012:root'}}
