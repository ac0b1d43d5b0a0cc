name: mailer
type: Worker Service
image:
  location: ghcr.io/acme/mailer:${TAG}
subscribe:
  topics: [{name: placed, service: orders}]
count:
  range: 1-5
  queue_delay: {acceptable_latency: 1m, msg_processing_time: 2s}
logging:
  retention: 14
  destination: {Name: datadog, TLS: "on"}
  secretOptions: {apikey: /shop/datadog}
