package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestHelpListsAndPrintsEachTopic(t *testing.T) {
	help := func(args ...string) string {
		var out strings.Builder
		rig.Equal(t, Run(t.Context(), Process{Stdout: &out, Stderr: &out}, append([]string{"help"}, args...)), 0)
		return out.String()
	}
	for _, topic := range topics() {
		rig.Contains(t, help(), "holdfast "+topic.Name()+" ")
		rig.Equal(t, strings.TrimSpace(help(topic.Name())), topic.Long)
	}
}

var (
	exampleCommand = regexp.MustCompile(`holdfast ((?:"[^"]*"|'[^']*'|[^\n|&;<>)])+)`)
	exampleWord    = regexp.MustCompile(`"[^"]*"|'[^']*'|\S+`)
)

func TestEveryExampleParses(t *testing.T) {
	for _, verb := range verbsUnder(wholeCommand()) {
		found := exampleCommand.FindAllStringSubmatch(verb.Example, -1)
		if len(found) == 0 {
			t.Errorf("give %s an example", nameOf(verb))
		}
		for _, example := range found {
			root := wholeCommand()
			for _, cmd := range verbsUnder(root) {
				cmd.RunE = func(*cobra.Command, []string) error { return nil }
			}
			root.SetArgs(exampleWord.FindAllString(example[1], -1))
			if err := root.Execute(); err != nil {
				t.Errorf("%s: %v", example[0], err)
			}
		}
	}
}
