package record

import (
	"regexp"
	"slices"
	"time"
)

// A Pause keeps some services' releases waiting while a deploy runs. The docs call it a hold. Each deploy has a
// parameter of its own, so two cannot overwrite each other. It is a lease: the deploy
// writes it again and again, and it ends by itself if that stops.
type Pause struct {
	Format   int      `json:"format"`
	ID       string   `json:"id"`
	By       string   `json:"by,omitempty"`
	Services []string `json:"services"`
	// Lease is how long the pause lasts after Written. A deploy lets go by writing 0, not
	// by deleting the parameter, so that the controller can tell a stale read from news.
	Lease Seconds `json:"leaseSeconds"`
	// Written is SSM's own timestamp, so that the deploy's clock does not matter.
	Written time.Time `json:"-"`
}

// PauseKind ends the name of a pause's parameter.
const PauseKind Kind = "hold"

// Pauses returns the path below which the environment's pauses are. No service can have its last part as a name.
func (e Environment) Pauses() string { return e.Path() + "/_deploys" }

// Pause returns the name of a pause's parameter.
func (e Environment) Pause(id string) string { return e.Pauses() + "/" + id + "/" + string(PauseKind) }

var pauseID = regexp.MustCompile(`^[0-9A-Za-z]{1,10}$`)

// IsPauseID reports whether text can be the id of a pause.
func IsPauseID(text string) bool { return pauseID.MatchString(text) }

// Covers reports whether the pause is in force for a service.
func (p Pause) Covers(service string, now time.Time) bool {
	return p.Lease > 0 && now.Before(p.Written.Add(p.Lease.Duration())) && slices.Contains(p.Services, service)
}

// Encode returns the parameter's value.
func (p Pause) Encode() string {
	p.Format = Format
	return fit(&p, []*string{&p.By})
}

// A PauseSeen is the controller's acknowledgement of a pause: from then on it starts no release against it.
type PauseSeen struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
}

// MostPauses is how many pauses a status acknowledges at a time.
const MostPauses = 2

// PausesSeen are the pauses that the controller has acknowledged, in the order in which it saw them.
type PausesSeen []PauseSeen

// Has reports whether a pause is among them.
func (seen PausesSeen) Has(id string) bool {
	return slices.ContainsFunc(seen, func(p PauseSeen) bool { return p.ID == id })
}
