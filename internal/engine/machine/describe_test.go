package machine

import (
	"strings"
	"testing"
)

// The remedy for a failed rollback may be holdfast scale, which cannot work without the spec.
func TestLostSpecIsNotHiddenBehindAFailedRollback(t *testing.T) {
	attention := Decide(given(stackIs("UPDATE_ROLLBACK_FAILED"), noSpec)).Status.Attention
	if !strings.Contains(attention, "spec parameter is missing") || !strings.Contains(attention, "continue-update-rollback") {
		t.Errorf("got %q", attention)
	}
}

// Someone has deployed the good image by hand. Without a spec, no rule clears the failed repair away.
func TestFailedRepairIsNotBlamedOnceNothingDiffers(t *testing.T) {
	attention := Decide(given(repairFailed, stackHas("good"), noSpec)).Status.Attention
	if !strings.Contains(attention, "spec parameter is missing") {
		t.Errorf("got %q", attention)
	}
}
