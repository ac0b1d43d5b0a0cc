package record

import (
	"fmt"
	"slices"
	"time"
)

// Bounds are the least and the most tasks of a process.
type Bounds struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

// MostTasks is ECS's limit for one service.
const MostTasks = 5000

// NoBounds is what a stack's parameters say while the count is not held.
var NoBounds = Bounds{-1, -1}

// BoundsParameters returns the plain parameters in which a stack stores that a process's count is held.
func BoundsParameters(process string) (least, most string) {
	return "Holdfast" + ProcessKey(process) + "Min", "Holdfast" + ProcessKey(process) + "Max"
}

// StoredBounds reads those from a stack's parameters, and reports whether it has them.
func StoredBounds(process string, given func(parameter string) string) (b Bounds, ok bool) {
	least, most := BoundsParameters(process)
	_, err := fmt.Sscan(given(least)+" "+given(most), &b.Min, &b.Max)
	return b, err == nil
}

// Clamp returns the nearest count that is within the bounds.
func (b Bounds) Clamp(count int) int { return min(max(count, b.Min), b.Max) }

func (b Bounds) String() string {
	if b.Min == b.Max {
		return fmt.Sprint(b.Min)
	}
	return fmt.Sprintf("%d to %d", b.Min, b.Max)
}

// A Scale has the counts that people have set for a service's processes.
//
// Several people may write it at once, and SSM has no compare-and-swap. So each version says which version it
// expected to be, and which processes it changes. If it became another, only those changes count.
type Scale struct {
	Format   int         `json:"format"`
	Counts   []HeldCount `json:"holds"`
	Revision int64       `json:"revision,omitempty"`
	Changed  []string    `json:"changed,omitempty"`
	// Since has, by process, the Revision in which its held count was set.
	Since map[string]int64 `json:"since,omitempty"`
	// Written is SSM's own timestamp.
	Written time.Time `json:"-"`
}

// ID tells one version from another, also if the parameter was deleted between them.
func (s Scale) ID() ID { return ID{s.Revision, s.Written} }

// With returns the next version, in which the given holds replace those of their processes.
func (s Scale) With(counts ...HeldCount) Scale {
	next := Scale{Revision: s.Revision + 1, Since: map[string]int64{}}
	for _, held := range s.Counts {
		next.Since[held.Process] = s.Since[held.Process]
	}
	for _, held := range counts {
		next.Changed, next.Since[held.Process] = append(next.Changed, held.Process), next.Revision
	}
	next.Counts = append(slices.DeleteFunc(slices.Clone(s.Counts), next.changes), counts...)
	return next
}

// Changes returns the held counts that this version set, as against those that it copied.
func (s Scale) Changes() []HeldCount {
	return slices.DeleteFunc(slices.Clone(s.Counts), func(h HeldCount) bool { return !s.changes(h) })
}

func (s Scale) changes(h HeldCount) bool { return slices.Contains(s.Changed, h.Process) }

// A HeldCount keeps a process's count within bounds. One that has ended stays in
// the record until the controller has restored what the template says.
type HeldCount struct {
	Process string `json:"process,omitempty"`
	Bounds
	By     string    `json:"by,omitempty"`
	Reason string    `json:"reason,omitempty"`
	Until  time.Time `json:"until,omitzero"`
	// Reset is set if someone has ended it.
	Reset bool `json:"reset,omitempty"`
}

// InForce reports whether the held count has neither been reset nor run out.
func (h HeldCount) InForce(now time.Time) bool {
	return !h.Reset && (h.Until.IsZero() || now.Before(h.Until))
}

// Describe says at what the count is held, by whom, until when and why.
func (h HeldCount) Describe() string {
	text := fmt.Sprint("held at ", h.Bounds)
	if h.By != "" {
		text += " by " + h.By
	}
	if !h.Until.IsZero() {
		text += " until " + h.Until.UTC().Format(time.RFC3339)
	}
	if h.Reason != "" {
		text += ": " + h.Reason
	}
	return text
}

// Of returns a process's held count, whether or not it is in force.
func (s Scale) Of(process string) (HeldCount, bool) {
	if i := slices.IndexFunc(s.Counts, func(h HeldCount) bool { return h.Process == process }); i >= 0 {
		return s.Counts[i], true
	}
	return HeldCount{}, false
}

// End returns when a held count that is not in force ended, as far as the record tells.
func (s Scale) End(h HeldCount) time.Time {
	if h.Until.After(s.Written) && !h.Reset {
		return h.Until
	}
	return s.Written
}

// Encode returns the parameter's value.
func (s Scale) Encode() string {
	s.Format, s.Counts = Format, slices.Clone(s.Counts)
	var texts []*string
	for i := range s.Counts {
		texts = append(texts, &s.Counts[i].By, &s.Counts[i].Reason)
	}
	return fit(&s, texts)
}

// Scaled is how far the controller has come with a service's Scale.
type Scaled struct {
	// Seen is the time of the latest Scale that it has carried out, or has failed to for the reason in Problem.
	Seen     time.Time `json:"seen,omitzero"`
	Revision int64     `json:"revision,omitempty"`
	Problem  string    `json:"problem,omitempty"`
	// Stored and StoredRevision are those of the latest Scale whose held counts it has seen in the stack's parameters.
	Stored         time.Time `json:"stored,omitzero"`
	StoredRevision int64     `json:"storedRevision,omitempty"`
	// Unstored is set until the stack's parameters agree with it.
	Unstored bool `json:"untold,omitempty"`
	// Restored is the time up to which the held counts that ended have been undone.
	Restored time.Time `json:"restored,omitzero"`
	// Next is when the earliest held count ends that has not been undone.
	Next time.Time `json:"next,omitzero"`
}

// ID is that of the Scale which it has seen.
func (s Scaled) ID() ID { return ID{s.Revision, s.Seen} }

// Due reports whether the controller has to look again.
func (s Scaled) Due(now time.Time) bool {
	return s.Unstored || s.Problem != "" || !s.Next.IsZero() && !now.Before(s.Next)
}
