# What a team's services share, written by hand.
Resources:
  Repository:
    Type: AWS::ECR::Repository
    Properties: {RepositoryName: legacy/api}
  Cluster:
    Type: AWS::ECS::Cluster
    Properties: {ClusterName: main}
  Balancer:
    Type: AWS::ElasticLoadBalancingV2::LoadBalancer
    Properties: {Subnets: [subnet-1111111a, subnet-1111111b], SecurityGroups: [sg-0000000d]}
  Listener:
    Type: AWS::ElasticLoadBalancingV2::Listener
    Properties:
      LoadBalancerArn: !Ref Balancer
      Port: 80
      Protocol: HTTP
      DefaultActions: [{Type: fixed-response, FixedResponseConfig: {StatusCode: "404"}}]
Outputs:
  Listener:
    Value: !Ref Listener
    Export: {Name: listener}
