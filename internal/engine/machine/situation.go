package machine

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/model/cfn"
	"github.com/holdfast/holdfast/internal/model/health"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A situation is the world as the rules see it, with each request in one phase.
type situation struct {
	World
	// These two hide the stored ones.
	Status    status
	Unchecked []request
}

func situationOf(w World) situation {
	s := situation{World: w, Status: statusOf(w.Status)}
	for _, r := range w.Unchecked {
		s.Unchecked = append(s.Unchecked, uncommitted(r, Pending))
	}
	s.dropChecked() // by this pass's earlier steps
	return s
}

func (s *situation) dropChecked() {
	for len(s.Unchecked) > 0 && !s.Unchecked[0].After(s.Status.Checked) {
		s.Unchecked = s.Unchecked[1:]
	}
}

func (s *situation) active() *request { return &s.Status.Active }

// imageToAdmit returns the value that admitted-image ought to have.
func (s *situation) imageToAdmit() string { return s.Status.stored().Admitted() }

// hasGoodImage reports whether any release has succeeded in this stack.
func (s *situation) hasGoodImage() bool { return s.Status.Good != record.NoImage }

// stackHas reports whether the stack is at rest with an image.
func (s *situation) stackHas(image string) bool { return s.Stack.Idle() && s.Stack.Image == image }

// ownUpdate returns the stack update of the active release, or the zero Update if there has been none.
func (s *situation) ownUpdate() cfn.Update {
	if since := s.active().DeploySince; !since.IsZero() {
		return s.Stack.FirstUpdateSince(since)
	}
	return s.Stack.UpdateWith(s.active().Token)
}

// AllProcesses returns the main process and then the others.
func (w *World) AllProcesses() []health.Service {
	return append([]health.Service{w.Service}, w.Processes...)
}

// runs reports whether ECS is set to run an image in every process.
func (s *situation) runs(image string) bool {
	return !slices.ContainsFunc(s.AllProcesses(), func(p health.Service) bool { return p.Image != image })
}

// anyAwake reports whether any process wants a task.
func (s *situation) anyAwake() bool {
	return slices.ContainsFunc(s.AllProcesses(), func(p health.Service) bool { return p.Desired > 0 })
}

// deadline is how long an update of the stack may take.
func (s *situation) deadline() time.Duration {
	if s.Spec == nil {
		return 30 * time.Minute
	}
	return s.Spec.Deadline.Duration()
}

func (s *situation) pastDeadline(since time.Time) bool { return s.Now.Sub(since) > s.deadline() }
