package machine

import "github.com/holdfast/holdfast/internal/model/record"

// stackRules keep the good image tied to the stack in which it ran.
var stackRules = []Rule{{
	Name: "stack-deleted-during-release", To: to(Failed),
	when: func(w *World) bool { return (w.stackGone() || w.stackNew()) && w.active().Exists() },
	then: func(t *turn) {
		t.finishActive(record.Failed, "the stack "+t.Stack.Name+" was deleted during the release")
	},
}, {
	Name: "stack-deleted",
	when: (*World).stackGone,
	then: func(t *turn) {
		t.forgetGood()
		if t.Status.StackID = ""; t.Admitted.Image != "" {
			t.writeAdmitted()
		}
	},
}, {
	Name: "new-stack-holds-no-image",
	when: func(w *World) bool { return w.stackNew() && (w.Stack.Image == "" || w.Stack.Image == record.NoImage) },
	then: func(t *turn) {
		t.forgetGood()
		t.bind()
	},
}, {
	Name: "new-stack-holds-good-image",
	when: func(w *World) bool { return w.stackNew() && w.Stack.Image == w.Status.Good },
	then: (*turn).bind,
}, {
	Name: "new-stack-holds-other-image", To: to(Succeeded),
	when: (*World).stackNew,
	then: func(t *turn) {
		t.adopt(t.Stack.Image)
		t.bind()
	},
}}

// stackGone reports whether the stack that held the good image is known to be gone. While that
// stack exists, it is the one in the world, whatever the spec names.
func (w *World) stackGone() bool {
	held := w.Status.StackID
	if w.Stack.Absent() {
		return held != "" || w.Status.Good != record.NoImage
	}
	return w.Stack.Ignores != "" && held != "" && held != w.Stack.ID
}

// stackNew reports whether the service has a stack, at rest, that the status does not know yet.
func (w *World) stackNew() bool {
	return !w.Stack.Absent() && !w.Stack.Busy() && w.Stack.Ignores == "" && w.Stack.ID != w.Status.StackID
}

func (t *turn) forgetGood() {
	t.Status.Good, t.Status.Repair, t.Status.SettingsAhead = record.NoImage, record.Attempt{}, false
	t.setProof(record.Seen, 0)
}

func (t *turn) bind() {
	t.Status.StackID, t.Status.Repair = t.Stack.ID, record.Attempt{}
	if t.Admitted.Image != t.Status.Good {
		t.writeAdmitted()
	}
}
