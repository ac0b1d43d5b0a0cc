package machine

import (
	"cmp"

	"github.com/holdfast/holdfast/internal/model/record"
)

// This file is the edge between the stored status and the rules. A record spells a request's phase in three
// fields, of which only the state is documented. No rule reads or sets any of them.

type storedPhase struct {
	state   record.State
	stage   record.Stage
	outcome record.State
}

// storedAs says how each phase is stored. Queued and Ready differ by their place in the status.
var storedAs = map[Phase]storedPhase{
	Pending:              {state: record.Pending},
	Queued:               {state: record.Waiting},
	Migrating:            {state: record.Preparing},
	Ready:                {state: record.Waiting},
	AwaitingDeploy:       {state: record.RollingOut, stage: record.AwaitingDeploy},
	MigratingAtGate:      {state: record.Preparing, stage: record.AtGate},
	Concluding:           {state: record.RollingOut, stage: record.Concluding},
	Completing:           {state: record.RollingOut, stage: record.Completing},
	RollingOut:           {state: record.RollingOut},
	Checking:             {state: record.RollingOut, stage: record.Checking},
	Passed:               {state: record.RollingOut, stage: record.Passed},
	Finishing:            {state: record.RollingOut, stage: record.Finishing},
	RestoringToFail:      {state: record.Restoring, outcome: record.Failed},
	RestoringToSupersede: {state: record.Restoring, outcome: record.Superseded},
	RestoringToRetry:     {state: record.Restoring, outcome: record.Waiting},
	Succeeded:            {state: record.Succeeded},
	Rejected:             {state: record.Rejected},
	Failed:               {state: record.Failed},
	Superseded:           {state: record.Superseded},
}

// PhaseOf returns the phase of a committed request, or "" if there is none.
func PhaseOf(r record.Rollout) Phase {
	stored := storedPhase{state: r.State}
	switch r.State {
	case "":
		return ""
	case record.Preparing, record.RollingOut:
		stored.stage = r.Stage
	case record.Restoring:
		stored.outcome = r.Outcome
	}
	for phase, its := range storedAs {
		if its == stored && phase != Pending && phase != Queued && !phase.Final() {
			return phase
		}
	}
	return RestoringToFail // no controller wrote this, and the safe way on is back to the good image
}

// A request is a record with one phase, in place of its State, Stage and Outcome. Those stay empty.
type request struct {
	record.Rollout
	Phase Phase
	// TaskStopping is set once its one-off task has been told to stop.
	TaskStopping bool
}

// Exists tells a request from the zero value.
func (r request) Exists() bool { return r.Phase != "" }

func uncommitted(r record.Release, phase Phase) request {
	if !r.Exists() {
		return request{}
	}
	r.State = ""
	return request{Rollout: record.Rollout{Release: r}, Phase: phase}
}

func committed(r record.Rollout) request {
	phase := PhaseOf(r)
	stopping := !phase.Restoring() && r.Outcome == record.Failed
	r.State, r.Stage, r.Outcome = "", "", ""
	return request{Rollout: r, Phase: phase, TaskStopping: stopping}
}

func (r request) stored() record.Rollout {
	phase := storedAs[r.Phase]
	r.State, r.Stage, r.Outcome = phase.state, phase.stage, phase.outcome
	if r.TaskStopping {
		r.Outcome = record.Failed
	}
	return r.Rollout
}

// A status is a record.Status in which each request has one phase.
type status struct {
	statusFields
	Next, Active, Trial request // they hide the stored ones
}

// statusFields has none of record.Status's methods, which would read the hidden fields.
type statusFields record.Status

func statusOf(stored record.Status) status {
	stored.Good = cmp.Or(stored.Good, record.NoImage)
	return status{
		statusFields: statusFields(stored),
		Next:         uncommitted(stored.Next, Queued),
		Active:       committed(stored.Active),
		Trial:        committed(stored.Trial),
	}
}

func (s status) stored() record.Status {
	stored := record.Status(s.statusFields)
	stored.Next, stored.Active, stored.Trial = s.Next.stored().Release, s.Active.stored(), s.Trial.stored()
	return stored
}
