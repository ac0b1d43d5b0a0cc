package machine

import "github.com/holdfast/holdfast/internal/model/record"

// admittedRules keep admitted-image at the value that the status calls for.
var admittedRules = []Rule{{
	Name: "admitted-image-in-order", Waits: true,
	when: func(s *situation) bool { return s.Admitted.Image == s.imageToAdmit() },
}, {
	Name: "service-removed", Waits: true, // and its parameters with it
	when: func(s *situation) bool { return s.Admitted.Image == "" && s.Stack.Absent() && !s.Listed },
}, {
	Name: "service-not-yet-seeded", // the deploy that adds a service may list it first
	when: func(s *situation) bool { return s.Admitted.Image == "" && s.Stack.Absent() },
	then: (*turn).writeAdmitted,
}, {
	Name: "admitted-image-deleted",
	when: func(s *situation) bool { return s.Admitted.Image == "" },
	then: func(t *turn) {
		t.notify("admitted-image was deleted; restored %s", t.imageToAdmit())
		t.writeAdmitted()
	},
}, {
	Name: "own-write-lost", // or this read does not show the write yet
	when: func(s *situation) bool { return !s.Admitted.Modified.After(s.Status.MovedAt) },
	then: (*turn).writeAdmitted,
}, {
	// From here on, someone else wrote it. With a deploy, that is the way out when the controller is down.
	Name: "foreign-image-being-deployed", Waits: true, // no other deploy can start meanwhile
	when: func(s *situation) bool {
		own := s.ownUpdate().Cancellable() || s.repairUpdate().Cancellable()
		return s.Admitted.Image != record.NoImage && s.Stack.Busy() && !own
	},
}, {
	Name: "foreign-image-overtakes-release", To: to(Superseded),
	when: func(s *situation) bool {
		phase := s.active().Phase
		return s.foreignImageRuns() && (phase.admitted() || phase.Restoring())
	},
	then: func(t *turn) {
		t.moveActive(Superseded, "someone wrote "+t.Admitted.Image+" to admitted-image and deployed it")
	},
}, {
	Name: "foreign-image-deployed", To: to(Succeeded),
	when: (*situation).foreignImageRuns,
	then: func(t *turn) { t.adopt(t.Admitted.Image) },
}, {
	Name: "foreign-image-written",
	when: otherwise,
	then: func(t *turn) {
		t.notify("someone wrote %s to admitted-image, so the controller put back %s. To release an image, write desired-image",
			t.Admitted.Image, t.imageToAdmit())
		t.writeAdmitted()
	},
}}

// foreignImageRuns reports whether a deploy has made the value in admitted-image the running image.
func (s *situation) foreignImageRuns() bool {
	found, updates := s.Admitted.Image, s.Stack.Updates
	updatedSince := len(updates) > 0 && !updates[0].Started.Before(s.Admitted.Modified)
	tookDeploy := found != s.Status.Good || updatedSince // the good image was running before any deploy
	return found != record.NoImage && s.stackHas(found) && s.runs(found) && tookDeploy
}

// adopt accepts an image that a deploy has made the running one, and puts it in the history.
func (t *turn) adopt(image string) {
	const reason = "a stack deploy made this the running image; the controller did not check it"
	var adoption request
	adoption.Release = record.Release{ID: record.NewID(0, t.Now), Image: image, Intent: record.Adoption}
	t.makeGood(&adoption)
	t.move(adoption, Succeeded, reason)
	t.notify("kept %s: %s", image, reason)
	t.forgetRepair()
}
