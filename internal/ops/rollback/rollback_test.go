package rollback

import (
	"testing"

	"github.com/holdfast/holdfast/internal/model/record"
)

func ended(id int64, state record.State, image, leaves string) record.Release {
	return record.Release{ID: record.ID{Version: id}, State: state, Image: image, Leaves: leaves}
}

func good(image string) record.Release { return ended(0, record.Succeeded, image, "") }

func TestPreviousChoosesTheGoodImageBefore(t *testing.T) {
	back := func(image, leaves string) record.Release { return ended(0, record.Succeeded, image, leaves) }
	byHand := record.Release{State: record.Succeeded, Image: "b", Intent: record.Rollback}
	type history = []record.Release
	for name, c := range map[string]struct {
		runs, rolling, want, leaves string
		history                     history
	}{
		"past a failure and a repeat":        {"c", "", "a", "c", history{good("a"), ended(0, record.Failed, "b", ""), good("c"), good("c")}},
		"the running one during a rollout":   {"b", "c", "b", "c", history{good("a"), good("b")}},
		"never one that a rollback left":     {"b", "", "a", "b", history{good("a"), good("b"), good("c"), back("b", "c")}},
		"nor one left by a hand-written one": {"b", "", "a", "b", history{good("a"), good("b"), good("c"), byHand}},
		"one that was left and shipped anew": {"c", "", "b", "c", history{good("a"), good("b"), back("a", "b"), good("b"), good("c")}},
		"nothing newer than the running one": {"b", "", "a", "b", history{good("a"), good("b"), good("c")}},
		"with the history one entry behind":  {"c", "", "b", "c", history{good("a"), good("b")}},
		"none if all the others were left":   {"a", "", "", "", history{good("a"), good("b"), back("a", "b")}},
		"none during the first rollout":      {record.NoImage, "a", "", "", nil},
	} {
		status := record.Status{Good: c.runs}
		if c.rolling != "" {
			status.Active.Release = record.Release{State: record.RollingOut, Image: c.rolling}
		}
		got, err := Previous(status, record.Release{}, c.history)
		if got.Image != c.want || got.Leaves != c.leaves || (err != nil) != (c.want == "") {
			t.Errorf("%s: got %+v, %v; want %q, leaving %q", name, got, err, c.want, c.leaves)
		}
	}
}

func TestToTakesTheNewestOfARepeatedID(t *testing.T) {
	history := []record.Release{ended(1, record.Succeeded, "a", ""), ended(2, record.Succeeded, "b", ""), ended(1, record.Succeeded, "c", ""), ended(2, record.Failed, "d", "")}
	status := record.Status{Good: "c"}
	if got, err := To(1, status, history); err != nil || got != (record.Request{Image: "c", Intent: record.Rollback}) {
		t.Errorf("got %+v, %v; want c, leaving nothing", got, err)
	}
	if got, err := To(2, status, history); err == nil {
		t.Errorf("got %+v for a release that failed", got)
	}
}
