# Each target installs what it needs. Go, Node.js and make are the only prerequisites.

.PHONY: test demo

test: node_modules ## every test, against the sandbox
	go test -timeout 30m ./...

demo: node_modules ## the main story, narrated
	@go run ./test/cmd/demo

node_modules: package.json package-lock.json
	npm ci --no-audit --no-fund
	@touch $@
