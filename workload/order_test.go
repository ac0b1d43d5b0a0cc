package workload

import (
	"fmt"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/says"
)

// chained returns sidecars that each wait for the next two. The ways through them double with every one or two.
func chained(count int) Settings {
	s := Settings{Sidecars: map[string]Sidecar{}}
	for i := range count {
		after := map[string]Milestone{}
		for next := i + 1; next < min(i+3, count); next++ {
			after[fmt.Sprint("p", next)] = Started
		}
		s.Sidecars[fmt.Sprint("p", i)] = Sidecar{Container: Container{After: after}}
	}
	return s
}

func TestLongChainOfSidecarsIsRefusedWithoutWalkingIt(t *testing.T) {
	if got := chained(100).Check(false); len(got) != 1 || !strings.Contains(got[0].Message, "a task holds 10 containers") {
		t.Errorf("got %v", got)
	}
}

func TestOnlyAChainThatClosesIsACycle(t *testing.T) {
	s := chained(9)
	if got := s.Check(false); len(got) > 0 {
		t.Errorf("got %v", got)
	}
	s.Sidecars["p8"].After["p0"] = Started
	if got := fmt.Sprint(s.Check(false)); !strings.Contains(got, says.WaitForEachOther("p8", "p0")) {
		t.Errorf("got %v", got)
	}
}
