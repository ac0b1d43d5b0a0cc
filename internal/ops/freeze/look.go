package freeze

import (
	"context"
	"fmt"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Sighting is how one service stands after a change.
type Sighting struct {
	store.Records
	// Unseen is set until the controller has seen the change.
	Unseen bool
	// Busy says what is still under way in a frozen service.
	Busy string
}

// AtRest reports whether there is nothing more to wait for.
func (s Sighting) AtRest() bool { return !s.Unseen && s.Busy == "" }

// UndoneError means that someone has since written the opposite.
type UndoneError struct{ By, Service string }

func (e UndoneError) Error() string { return e.By + " has since undone your change for " + e.Service }

// Look reads the services that had not come to rest at the last look.
func (c *Change) Look(ctx context.Context) (seen []Sighting, err error) {
	var left []store.Records
	for _, was := range c.awaited {
		r, err := c.store.Read(ctx, was.Service)
		if err != nil {
			return nil, err
		}
		now, version := c.written(&r), c.written(&was).Version
		if now.Version > version && now.Frozen != c.Frozen {
			return nil, UndoneError{now.By, r.Service.Name}
		}
		s := Sighting{Records: r, Unseen: now.Version < version || !r.FreezeAcknowledged()}
		if c.Frozen && !s.Unseen {
			s.Busy = underWay(r.Status)
		}
		seen = append(seen, s)
		if !s.AtRest() {
			left = append(left, was)
		}
	}
	c.awaited = left
	return seen, nil
}

func underWay(status record.Status) string {
	switch {
	case status.Active.Exists():
		return fmt.Sprintf("release %d is %s", status.Active.Version, status.Active.State)
	case status.Next.Exists():
		return fmt.Sprintf("release %d is %s", status.Next.Version, status.Next.State)
	case status.Repair.Token != "" && !status.RepairFailed:
		return "the controller is updating the stack back to the last good image"
	}
	return ""
}
