package jobwatch

import (
	"fmt"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

// PastTimeout is part of the reason for which a task is stopped. ECS keeps that, so no record has to.
const PastTimeout = "has run past its timeout of"

// A Task is one run of a job, as ECS shows it.
type Task struct {
	Job      record.Job
	Run      record.Run
	Stopping bool      // it has been told to stop
	Tick     time.Time // for which the controller started it, if it did
}

func (t Task) outlasts(now time.Time) bool {
	return !t.Stopping && t.Job.Timeout != 0 && now.Sub(t.Run.At) > t.Job.Timeout.Duration()
}

// StopReason returns the reason to give ECS for stopping the task at its timeout.
func (t Task) StopReason() string {
	return fmt.Sprintf("Holdfast: the job %s of %s %s %s", t.Job.Name, record.Label(t.Job.Service.Name, t.Job.Process),
		PastTimeout, t.Job.Timeout.Duration())
}
