package record

import "time"

// A Freeze stops the releases of a service or of a whole environment. It is lifted
// by a write, not a deletion, so that the controller can tell a stale read from news.
type Freeze struct {
	Format int    `json:"format"`
	Frozen bool   `json:"frozen"`
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// Freeze returns the name of the Freeze that covers all of the environment's services.
func (e Environment) Freeze() string { return e.Path() + "/" + string(FreezeRecord) }

// Encode returns the parameter's value.
func (f Freeze) Encode() string {
	f.Format = Format
	return fit(&f, []*string{&f.By, &f.Reason})
}

// Describe says who froze releases, when and why.
func (f Freeze) Describe(at time.Time) string {
	text := "frozen"
	if f.By != "" {
		text += " by " + Clip(f.By, 200)
	}
	text += " since " + at.UTC().Format(time.RFC3339)
	if f.Reason != "" {
		text += ": " + Clip(f.Reason, 300)
	}
	return text
}
