name: report
type: Scheduled Job
on:
  schedule: "0 3 * * 1-5"
image:
  build: {dockerfile: report/Dockerfile}
timeout: 1h30m
retries: 2
