// Package e2e runs the real cdk command and the real controller against the served sandbox.
package e2e

import (
	"os"
	"testing"
)

// TestMain turns off the CDK's validator, which is most of each synthesis. test/examples runs it on the same config.
func TestMain(m *testing.M) {
	_ = os.Setenv("CDK_VALIDATION", "false")
	m.Run()
}
