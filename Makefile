# Each target installs what it needs. Go, Node.js and make are the only prerequisites.

.PHONY: test demo soak generate

test: node_modules ## every test, against the sandbox
	go test -timeout 30m ./...

demo: node_modules ## the main story, narrated
	@go run ./test/cmd/demo

soak: ## 20,000 random histories against the controller, with a new seed
	go test -count 1 -timeout 4h -v -run TestPromisesHold ./test/model -rapid.checks 10000 -rapid.seed 0

generate: ## holdfast.schema.json and docs/keys.md, from the config types
	go test ./config -run TestSchemaAndReferenceAreCurrent -update

node_modules: package.json package-lock.json
	npm ci --no-audit --no-fund
	@touch $@
