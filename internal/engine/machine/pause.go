package machine

import (
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
)

// pauseRules keep the status's list of holds current. A deploy goes on only once it finds its own there.
var pauseRules = []Rule{{
	Name: "holds-changed",
	when: func(w *World) bool { return !slices.Equal(w.Status.Pauses, w.pausesInForce()) },
	then: func(t *turn) { t.Status.Pauses = t.pausesInForce() },
}}

func (w *World) pausesInForce() []record.PauseSeen {
	return PausesInForce(w.Now, w.Name, w.Status, w.Pauses)
}

// PausesInForce returns what a service's status ought to acknowledge, given the environment's holds as just read.
func PausesInForce(now time.Time, service string, status record.Status, holds []record.Pause) (inForce []record.PauseSeen) {
	for _, seen := range status.Pauses {
		i := slices.IndexFunc(holds, func(h record.Pause) bool { return h.ID == seen.ID })
		// One that an earlier pass saw, and this one does not, has yet to spread. After a minute, it has been deleted.
		if i >= 0 && holds[i].Covers(service, now) || i < 0 && now.Sub(seen.At) < time.Minute {
			inForce = append(inForce, seen)
		}
	}
	for _, h := range holds {
		if h.Covers(service, now) && !status.Acknowledges(h.ID) && len(inForce) < record.MostPauses {
			inForce = append(inForce, record.PauseSeen{ID: h.ID, At: now.Truncate(time.Second)})
		}
	}
	return inForce
}

func (w *World) paused() bool { return len(w.Status.Pauses) > 0 }

// pausedFor reports whether a hold keeps a request waiting. It lets a rollback through, and its own deploy's request.
func (w *World) pausedFor(r record.Release) bool {
	return w.paused() && r.Intent != record.Rollback && !w.deployIsThere(r)
}

// deployIsThere reports whether a deploy asked for a release, and is still there.
func (w *World) deployIsThere(r record.Release) bool {
	return r.Intent == record.Deploy && w.Status.Acknowledges(r.PauseID)
}

func (w *World) pauseObstacle() string {
	for _, h := range w.Pauses {
		if w.Status.Acknowledges(h.ID) && h.By != "" {
			return "waiting for a deploy by " + record.Clip(h.By, 200) + " to end"
		}
	}
	return "waiting for a deploy to end"
}
