package record

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// A Snapshot is what the controller last read of a service's idle stack and of its task definitions. AWS describes
// those one at a time, but lists a hundred stacks in a call, and that listing tells whether a snapshot still holds.
// Nothing is decided by it: it only spares `holdfast status` some calls.
type Snapshot struct {
	// Stamp is the [StackStamp] of the stack as it was read.
	Stamp string `json:"stamp"`
	// Processes is by name. The task definition of each has the stack's image.
	Processes map[string]ProcessSnapshot `json:"processes"`
}

// A ProcessSnapshot holds a process's outputs, and those of its variables that may stand for a store.
type ProcessSnapshot struct {
	Service    string   `json:"service,omitempty"`
	Definition string   `json:"definition,omitempty"`
	URL        string   `json:"url,omitempty"`
	Mentions   Mentions `json:"mentions,omitempty"`
}

// Mentions holds the names of variables by what they stand for: for a store's secret the name of
// that store's stack, and for a plain value a digest, since a record holds no value.
type Mentions map[string][]string

// StackStamp changes with each operation on a stack. Updated is when its latest update started, if it has had one.
func StackStamp(id, status string, updated time.Time, image string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendln(nil, id, status, updated.UnixMilli(), image)))
}
