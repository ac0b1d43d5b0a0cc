package machine

import "github.com/holdfast/holdfast/internal/model/record"

// admittedRules hold admitted-image at the value that the status calls for.
var admittedRules = []Rule{{
	Name: "admitted-image-in-order",
	when: func(w *World) bool { return w.Admitted.Image == w.Status.Admitted() },
}, {
	Name: "service-removed", // and its parameters with it
	when: func(w *World) bool { return w.Admitted.Image == "" && w.Stack.Absent() && !w.Listed },
}, {
	Name: "service-not-yet-seeded", // the deploy that adds a service may list it first
	when: func(w *World) bool { return w.Admitted.Image == "" && w.Stack.Absent() },
	then: (*turn).writeAdmitted,
}, {
	Name: "admitted-image-deleted",
	when: func(w *World) bool { return w.Admitted.Image == "" },
	then: func(t *turn) {
		t.notify("admitted-image was deleted; restored %s", t.Status.Admitted())
		t.writeAdmitted()
	},
}, {
	Name: "own-write-lost", // or it has yet to spread
	when: func(w *World) bool { return !w.Admitted.Modified.After(w.Status.MovedAt) },
	then: (*turn).writeAdmitted,
}, {
	// From here on, someone else wrote it. With a deploy, that is the way out when the controller is down.
	Name: "foreign-image-being-deployed", // no other deploy can start meanwhile
	when: func(w *World) bool {
		own := w.ownUpdate().Cancellable() || w.repairUpdate().Cancellable()
		return w.Admitted.Image != record.NoImage && w.Stack.Busy() && !own
	},
}, {
	Name: "foreign-image-overtakes-release", To: to(Superseded),
	when: func(w *World) bool {
		return w.foreignImageRuns() && (w.active().State == record.RollingOut || w.active().State == record.Restoring)
	},
	then: func(t *turn) {
		t.finishActive(record.Superseded, "someone wrote "+t.Admitted.Image+" to admitted-image and deployed it")
	},
}, {
	Name: "foreign-image-deployed", To: to(Succeeded),
	when: (*World).foreignImageRuns,
	then: func(t *turn) { t.adopt(t.Admitted.Image) },
}, {
	Name: "foreign-image-written",
	when: otherwise,
	then: func(t *turn) {
		t.notify("someone wrote %s to admitted-image, so the controller put back %s. To release an image, write desired-image",
			t.Admitted.Image, t.Status.Admitted())
		t.writeAdmitted()
	},
}}

// foreignImageRuns reports whether a deploy has made the value in admitted-image the running image.
func (w *World) foreignImageRuns() bool {
	found, updates := w.Admitted.Image, w.Stack.Updates
	tookDeploy := found != w.Status.Good || len(updates) > 0 && !updates[0].Started.Before(w.Admitted.Modified)
	return found != record.NoImage && w.stackHas(found) && w.runs(found) && tookDeploy
}

// adopt accepts an image that a deploy has made the running one, and puts it in the history.
func (t *turn) adopt(image string) {
	const reason = "a stack deploy made this the running image; the controller did not check it"
	adoption := record.Release{ID: record.NewID(0, t.Now), Image: image, Intent: record.Adoption}
	t.finishRequest(t.makeGood(adoption), record.Succeeded, reason)
	t.notify("kept %s: %s", image, reason)
	t.Status.Repair = record.Attempt{}
}
