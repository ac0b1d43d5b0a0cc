package record

import (
	"cmp"
	"time"
)

// A Status is the controller's whole memory of a service. Its top level describes
// the latest request.
type Status struct {
	Release

	// Good is the image of the last release that succeeded, or NoImage.
	Good string `json:"good"`
	// GoodProof says whether Good has been seen to work.
	GoodProof Proof `json:"goodProof,omitempty"`
	// GoodRelease is the id of the release that brought Good, for as long as that is unproven.
	GoodRelease int64 `json:"goodRelease,omitempty"`
	// GoodTest is Succeeded or Failed once an unproven Good has had its post-release task, and GoodFault says why it failed.
	GoodTest  State  `json:"goodTest,omitempty"`
	GoodFault string `json:"goodFault,omitempty"`
	// Trial is that task, while it runs outside a release. No release is active meanwhile.
	Trial Rollout `json:"trial,omitzero"`
	// Crashes says where images have crashed in a rollout, or before they were proven. ECS forgets that within an hour.
	Crashes Crashes `json:"crashes,omitempty"`
	// Attention says what a person has to do, for as long as they have to.
	Attention string `json:"attention,omitempty"`
	// Notice reports the last time that the controller overruled or adopted someone else's change.
	Notice Notice `json:"notice,omitzero"`

	// Checked is the newest request that has been admitted to the queue or rejected.
	Checked ID `json:"checked,omitzero"`
	// Next is the one admissible request that waits.
	Next Release `json:"next,omitzero"`
	// NextIsFree is set while that request is in a set, and waits for nothing but the other members.
	NextIsFree bool `json:"nextIsFree,omitempty"`
	// Follows tells the other members of a set that this service's Spec has a ReleaseAfter, and so is worth reading.
	Follows bool `json:"follows,omitempty"`
	// Active is the committed request.
	Active Rollout `json:"active,omitzero"`
	// Ended is a release that has yet to be published and appended to the history.
	Ended Release `json:"ended,omitzero"`
	// Repair is the one attempt to make the stack's parameters what they should be.
	Repair Attempt `json:"repair,omitzero"`
	// RepairFailed is set after a failed repair, while the stack is left free for a person's deploy.
	RepairFailed bool `json:"repairPaused,omitempty"`
	// AwaitsDeploy is set while the controller has no role under which to update the stack. A deploy must not wait for it then.
	AwaitsDeploy bool `json:"awaitsDeploy,omitempty"`

	// Stranded is set while the stack has a failed image that got past no gate, and so with a template that
	// CloudFormation cannot take back. That may not suit Good, so the controller leaves the stack to a person.
	Stranded bool `json:"settingsAhead,omitempty"`
	// FirstSetFailed is set once a set has been given up whose image would have been the service's first.
	FirstSetFailed bool `json:"firstSetFailed,omitempty"`
	// GatesFor is the pause of a deploy whose image has been admitted, and whose update has yet to come.
	GatesFor string `json:"gatesFor,omitempty"`
	// TookAway is the id of the last release whose settings changed or removed a variable.
	TookAway int64 `json:"tookAway,omitempty"`
	// GoodMismatch is what Good went out in spite of, for as long as that lasts.
	GoodMismatch Mismatch `json:"goodMismatch,omitzero"`
	// Pauses are those of deploys that the controller has acknowledged.
	Pauses PausesSeen `json:"holds,omitempty"`

	// Scaled says how far the controller has come with the counts that are held.
	Scaled Scaled `json:"scaled,omitzero"`

	// Turn is the one of its slot for which a copy is ready: nothing of an earlier turn is left in it.
	Turn int64 `json:"turn,omitempty"`
	// UsedSince is when a copy's first release in that turn began.
	UsedSince time.Time `json:"usedSince,omitzero"`

	// StackID is the stack to which Good refers.
	StackID string `json:"stackId,omitempty"`
	// MovedAt is when the controller last decided to write admitted-image. An older value is its own.
	MovedAt time.Time `json:"movedAt,omitzero"`

	// FreezeSeen is the time of the latest freeze or unfreeze that the controller has read.
	FreezeSeen time.Time `json:"freezeSeen,omitzero"`

	// Snapshot is left out if the parameter is short of room.
	Snapshot Snapshot `json:"snapshot,omitzero"`

	// Packed holds Next, Active, Ended, Trial and StackID, compressed, if the parameter has no room for them otherwise.
	// [Decode] puts them back.
	Packed []byte `json:"packed,omitempty"`
	// Revision is the parameter version that the writer expected this record to get.
	// A record with another version was decided on a stale read, and is void.
	Revision int64 `json:"revision"`
}

// A Notice is a report for people.
type Notice struct {
	Text string    `json:"text"`
	At   time.Time `json:"at"`
}

// A Rollout is a committed request and the controller's progress with it. State, Stage and Outcome together
// store its phase: see engine/machine/stored.go.
type Rollout struct {
	Release
	// Attempt is the current step's stack update; Since is set for every step.
	Attempt
	Stage    Stage    `json:"stage,omitempty"`
	Progress Progress `json:"progress,omitzero"`
	// Gated is set if the release goes through the gates.
	Gated bool `json:"gated,omitempty"`
	// DeploySince is set once the release's own update is a deploy's. That is the first to start from then on.
	DeploySince time.Time `json:"deploySince,omitzero"`
	// TaskDefinition is the revision registered for the one-off task. TaskCluster and
	// TaskTimeout are those that the task started with, whatever a deploy has changed since.
	TaskDefinition string  `json:"taskDefinition,omitempty"`
	TaskCluster    string  `json:"taskCluster,omitempty"`
	TaskTimeout    Seconds `json:"taskTimeoutSeconds,omitempty"`
	// Outcome is the state to enter once the good image is restored. Waiting means another try.
	// Before that, Failed means that the one-off task has been told to stop.
	Outcome State `json:"outcome,omitempty"`
	// NoRetryLeft is set once the image may get no further rollout: it has had its second, or has reached its check.
	NoRetryLeft bool `json:"alone,omitempty"`
}

// An Attempt is a stack update that the controller wants, under an idempotency token.
type Attempt struct {
	Token string    `json:"token,omitempty"`
	Since time.Time `json:"since,omitzero"`
	// Sent counts the calls made: of UpdateStack, or of RunTask that started nothing.
	Sent int `json:"sent,omitempty"`
}

// Exists tells a release from the zero value.
func (r Release) Exists() bool { return r.State != "" }

// Task returns the id of the one-off task that may be running, or "".
func (r Rollout) Task() string {
	if r.State == Preparing {
		return r.PreReleaseTask
	}
	return r.PostReleaseTask
}

// TaskOwner returns what a one-off task is run for: the active release, or else the trial.
func (s *Status) TaskOwner() *Rollout {
	if s.Active.Exists() {
		return &s.Active
	}
	return &s.Trial
}

// Admitted returns the value that admitted-image ought to have.
//
// A gated release's image is admitted only until its update has begun, and again at the last gate. In between,
// the stack is locked and has read the parameter. Whatever makes the stack roll back then finds the good image there.
func (s Status) Admitted() string {
	a := s.Active
	if a.State == RollingOut && (!a.Gated || a.Stage == AwaitingDeploy || a.Stage == Completing) {
		return s.Active.Image
	}
	return cmp.Or(s.Good, NoImage)
}

// Busy reports whether the controller has unfinished work for the service.
func (s Status) Busy() bool {
	return s.State == Pending || s.Next.Exists() || s.Active.Exists() || s.Ended.Exists() || s.Repair.Token != ""
}

// Find returns what the status knows of a request.
func (s Status) Find(id ID) (Release, bool) {
	for _, r := range []Release{s.Ended, s.Active.Release, s.Next, s.Release} {
		if r.Exists() && r.Is(id) {
			return r, true
		}
	}
	return Release{}, false
}
