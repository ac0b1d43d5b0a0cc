name: web
type: Load Balanced Web Service
image:
  build: web/Dockerfile
  port: 3000
  depends_on: {proxy: start}
http:
  path: /
  target_container: proxy
  healthcheck: up
cpu: 512
memory: 1024
count: 1
exec: true
command: bin/serve --banner "Hello there" --env ${COPILOT_ENVIRONMENT_NAME}
variables:
  LOG_LEVEL: debug
  VERSION: 1.10
  BUCKET: ${COPILOT_APPLICATION_NAME}-${COPILOT_ENVIRONMENT_NAME}-uploads
  DB_HOST:
    from_cfn: ${COPILOT_ENVIRONMENT_NAME}-db-host
secrets:
  TOKEN: /copilot/${COPILOT_APPLICATION_NAME}/${COPILOT_ENVIRONMENT_NAME}/secrets/TOKEN
  DB_PASSWORD:
    secretsmanager: 'shop/db:password::'
sidecars:
  proxy:
    image: public.ecr.aws/nginx/nginx:1.27
    port: 80
environments:
  prod:
    http:
      alias: shop.example.com
    variables:
      LOG_LEVEL: warn
    count:
      range: {min: 2, max: 10, spot_from: 3}
      cpu_percentage: 70
      response_time: 2s
