// Package preview gives a slot to a preview, takes it down, and says who has each slot. It writes only claims
// and requests, with no rights but those of a pull request's role. The controller does the rest.
package preview

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/release"
)

// A Preview is a slot that is not free, as people see it.
type Preview struct {
	Name  string `json:"name"`
	Slot  int    `json:"slot"`
	State State  `json:"state"`
	// ExpiresAt is set while it is open.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
	// Reason says why it is closing, or what keeps its slot from being freed.
	Reason   string    `json:"reason,omitempty"`
	Services []Service `json:"services"`
}

// A State says how far a preview has come.
type State string

// The states.
const (
	Starting State = "starting" // no release in it has succeeded yet
	Open     State = "open"
	Closing  State = "closing"
	Stuck    State = "stuck" // its slot cannot be freed until a person has acted
)

// A Service is one of a preview's copies that has an image.
type Service struct {
	Service string `json:"service"`
	Of      string `json:"of"`
	Image   string `json:"image"`
	URL     string `json:"url,omitempty"`
	// Tag is what the image was asked for as. It and Commit are "" where the records no longer say.
	Tag    string `json:"tag,omitempty"`
	Commit string `json:"commit,omitempty"`
}

// List returns the previews in some slots, and leaves out the free ones.
func List(ctx context.Context, s *store.Store, env record.Environment, settings record.Previews, slots []record.Slot) ([]Preview, error) {
	previews := []Preview{}
	for _, slot := range slots {
		if slot.IsFree() {
			continue
		}
		copies, err := release.ReadNamed(ctx, s, env, settings.In(slot.Number))
		if err != nil {
			return nil, err
		}
		previews = append(previews, Of(settings, slot, copies))
	}
	return previews, nil
}

// Of describes a slot that is not free. It picks the slot's copies out of some services' records.
func Of(settings record.Previews, slot record.Slot, services []store.Records) Preview {
	p := Preview{Name: slot.Preview(), Slot: slot.Number, State: Starting, Services: []Service{}}
	var requested []time.Time
	var obstacles []string
	for _, r := range services {
		if r.Copy().Slot != slot.Number {
			continue
		}
		requested = append(requested, r.Desired.Modified)
		// Whatever needed attention while the copy had its image may go with that.
		if r.Status.Attention != "" && !hasImage(r) && r.Status.Turn != slot.Turn.Count+1 {
			obstacles = append(obstacles, r.Service.Name+": "+r.Status.Attention)
		}
		if hasImage(r) {
			p.State, p.Services = Open, append(p.Services, serviceOf(r))
		}
	}
	switch {
	case slot.IsOpen():
		p.ExpiresAt = slot.ExpiresAt(settings, requested...)
	case len(obstacles) > 0:
		p.State, p.Reason = Stuck, strings.Join(obstacles, "; ")
	default:
		p.State, p.Reason = Closing, string(slot.Cause())
	}
	return p
}

func hasImage(r store.Records) bool { return record.IsImage(r.Status.Good) }

func serviceOf(r store.Records) Service {
	s := Service{Service: r.Service.Name, Of: r.Copy().Of, Image: r.Status.Good}
	if r.Spec != nil {
		s.URL = r.Spec.URL
	}
	for _, past := range slices.Concat(r.Proven.Releases, []record.Release{r.LastEnded, r.Status.Release}) {
		if past.Brought() && past.Image == s.Image && past.Intent != record.Rollback {
			s.Tag, s.Commit = past.Requested, past.Origin.Commit
		}
	}
	return s
}
