name: test
type: Environment
