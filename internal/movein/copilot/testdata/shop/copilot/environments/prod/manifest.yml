name: prod
type: Environment
network:
  vpc: {cidr: 10.8.0.0/16, flow_logs: on}
http:
  public:
    certificates: ["arn:aws:acm:eu-west-1:111122223333:certificate/0a1b2c3d-1111-2222-3333-444455556666"]
    ssl_policy: ELBSecurityPolicy-TLS13-1-2-2021-06
observability:
  container_insights: true
