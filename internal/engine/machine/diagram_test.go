package machine

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"maps"
)

var update = flag.Bool("update", false, "draw the diagram in internal/engine/README.md again")

// drawDiagram has an arrow for each way in which a rule can move a request from one phase to another.
// The three ways of restoring share a node, since they share their rules.
func drawDiagram() string {
	node := func(p Phase) string {
		if p.Restoring() {
			return "restoring"
		}
		return strings.ReplaceAll(string(p), "-", "_")
	}
	rules := map[string][]string{} // by arrow
	for _, chapter := range Rules {
		for _, rule := range chapter.Rules {
			for _, from := range chapter.In {
				for _, to := range rule.To {
					arrow := node(from) + " --> " + node(to)
					rules[arrow] = slices.Compact(append(rules[arrow], rule.Name))
				}
			}
		}
	}
	diagram := "```mermaid\nstateDiagram-v2\n    [*] --> pending\n"
	for _, arrow := range slices.Sorted(maps.Keys(rules)) {
		label := rules[arrow][0]
		if more := len(rules[arrow]) - 1; more > 0 {
			label += fmt.Sprintf(", and %d more", more)
		}
		diagram += fmt.Sprintf("    %s: %s\n", arrow, label)
	}
	return diagram + "```"
}

func TestDiagramIsDrawnFromTheRules(t *testing.T) {
	const page = "../README.md"
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	drawn := regexp.MustCompile("(?s)```mermaid.*?```").ReplaceAllLiteral(text, []byte(drawDiagram()))
	if *update {
		if err := os.WriteFile(page, drawn, 0o644); err != nil {
			t.Fatal(err)
		}
	} else if !slices.Equal(text, drawn) {
		t.Error("the diagram is out of date; run make generate")
	}
}
