package record

import (
	"regexp"
	"slices"
	"time"
)

// A Hold keeps some services' releases waiting while a deploy runs. Each deploy has a
// parameter of its own, so two cannot overwrite each other. It is a lease: the deploy
// writes it again and again, and it ends by itself if that stops.
type Hold struct {
	Format   int      `json:"format"`
	ID       string   `json:"id"`
	By       string   `json:"by,omitempty"`
	Services []string `json:"services"`
	// Lease is how long the hold lasts after Written. A deploy lets go by writing 0, not
	// by deleting the parameter, so that the controller can tell a stale read from news.
	Lease Seconds `json:"leaseSeconds"`
	// Written is SSM's own timestamp, so that the deploy's clock does not matter.
	Written time.Time `json:"-"`
}

// HoldKind ends the name of a hold's parameter.
const HoldKind Kind = "hold"

// Holds returns the path below which the environment's holds are. No service can have its last part as a name.
func (e Environment) Holds() string { return e.Path() + "/_deploys" }

// Hold returns the name of a hold's parameter.
func (e Environment) Hold(id string) string { return e.Holds() + "/" + id + "/" + string(HoldKind) }

var holdID = regexp.MustCompile(`^[0-9A-Za-z]{1,10}$`)

// IsHoldID reports whether text can be the id of a hold.
func IsHoldID(text string) bool { return holdID.MatchString(text) }

// Covers reports whether the hold is in force for a service.
func (h Hold) Covers(service string, now time.Time) bool {
	return h.Lease > 0 && now.Before(h.Written.Add(h.Lease.Duration())) && slices.Contains(h.Services, service)
}

// Encode returns the parameter's value.
func (h Hold) Encode() string {
	h.Format = Format
	return fit(&h, []*string{&h.By})
}

// A HoldSeen is the controller's acknowledgement of a hold: from then on it starts no release against it.
type HoldSeen struct {
	ID string    `json:"id"`
	At time.Time `json:"at"`
}

// MostHolds is how many holds a status acknowledges at a time.
const MostHolds = 2

// Acknowledges reports whether the controller heeds a hold.
func (s Status) Acknowledges(id string) bool {
	return slices.ContainsFunc(s.Holds, func(h HoldSeen) bool { return h.ID == id })
}
