package cli

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/model/rights"
)

func TestEveryVerbHasItsRightsAndItsSectionInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	accounted := []string{"validate", "init", "check"} // they make no call to AWS
	for _, verb := range rights.All {
		for _, name := range verb.Names {
			accounted = append(accounted, strings.Fields(name)[0])
		}
	}
	for _, group := range groups {
		for _, build := range group.verbs {
			name := build(&Process{}).Name()
			if !slices.Contains(accounted, name) {
				t.Errorf("declare the IAM actions of %s in internal/model/rights/verbs.go", name)
			}
			if !strings.Contains(string(manual), "\n### "+name+"\n") {
				t.Errorf("give %s a section in docs/cli.md", name)
			}
		}
	}
}
