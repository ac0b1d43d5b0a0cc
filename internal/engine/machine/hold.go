package machine

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

// holdRules keep the status's list of holds current. A deploy goes on only once it finds its own there.
var holdRules = []Rule{{
	Name: "holds-changed",
	when: func(w *World) bool { return !slices.Equal(w.Status.Holds, w.holdsInForce()) },
	then: func(t *turn) { t.Status.Holds = t.holdsInForce() },
}}

func (w *World) holdsInForce() []record.HoldSeen {
	return HoldsInForce(w.Now, w.Name, w.Status, w.Holds)
}

// HoldsInForce returns what a service's status ought to acknowledge, given the environment's holds as just read.
func HoldsInForce(now time.Time, service string, status record.Status, holds []record.Hold) (inForce []record.HoldSeen) {
	for _, seen := range status.Holds {
		i := slices.IndexFunc(holds, func(h record.Hold) bool { return h.ID == seen.ID })
		// One that an earlier pass saw, and this one does not, has yet to spread. After a minute, it has been deleted.
		if i >= 0 && holds[i].Covers(service, now) || i < 0 && now.Sub(seen.At) < time.Minute {
			inForce = append(inForce, seen)
		}
	}
	for _, h := range holds {
		if h.Covers(service, now) && !status.Acknowledges(h.ID) && len(inForce) < record.MostHolds {
			inForce = append(inForce, record.HoldSeen{ID: h.ID, At: now.Truncate(time.Second)})
		}
	}
	return inForce
}

func (w *World) held() bool { return len(w.Status.Holds) > 0 }

// heldBack reports whether a hold keeps a request waiting. It lets a rollback through, and its own deploy's request.
func (w *World) heldBack(r record.Release) bool {
	return w.held() && r.Intent != record.Rollback && !w.deployHolds(r)
}

// deployHolds reports whether a deploy asked for a release, and is still there.
func (w *World) deployHolds(r record.Release) bool {
	return r.Intent == record.Deploy && w.Status.Acknowledges(r.Hold)
}

func (w *World) holdObstacle() string {
	for _, h := range w.Holds {
		if w.Status.Acknowledges(h.ID) && h.By != "" {
			return "waiting for a deploy by " + record.Clip(h.By, 200) + " to end"
		}
	}
	return "waiting for a deploy to end"
}
