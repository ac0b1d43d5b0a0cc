ignore_checks:
  # The CDK makes a function depend on its role as well as refer to it. That is redundant, and harmless.
  - W3005
  # A service's Url output is built from the load balancer's name, which the cluster stack exports.
  - W6001
