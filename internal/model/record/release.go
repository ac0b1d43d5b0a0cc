package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// An Intent says why an image is to run. The empty one is an ordinary release.
type Intent string

const (
	// Rollback asks for an image that has run here before. It does not wait its turn, and runs no pre-release task.
	Rollback Intent = "rollback"
	// Cancel ends the release that it names, and asks for no image.
	Cancel Intent = "cancel"
	// Deploy leaves the rollout to the deploy whose pause it names, so that the image arrives with new settings.
	Deploy Intent = "deploy"
	// Adoption is never asked for: it marks the history entry of an image that a stack deploy brought in.
	Adoption Intent = "adoption"
)

// A Request is the value of desired-image: an image alone, or this as JSON.
type Request struct {
	Format int    `json:"format"`
	Image  string `json:"image"`
	Intent Intent `json:"intent,omitempty"`
	// Leaves is the image that a rollback moves away from. Later rollbacks skip it.
	Leaves string `json:"leaves,omitempty"`
	Note   string `json:"note,omitempty"`
	// Cancels is the id of the release that a Cancel ends, and PauseID that of a Deploy's pause.
	Cancels int64  `json:"cancels,omitempty"`
	PauseID string `json:"hold,omitempty"`
	Pairing
	Set    Set    `json:"set,omitzero"`
	Origin Origin `json:"origin,omitzero"`
	// Sidecars are the released ones in a Deploy's template.
	Sidecars Sidecars `json:"sidecars,omitempty"`
	// Preview keeps a request to a copy from going out in any other preview than the named one.
	Preview string `json:"preview,omitempty"`
}

// A Pairing is what a request says of the settings that go with its image.
type Pairing struct {
	// Template is a digest of the template, for a release that came with a deploy. Commit is then that of the
	// infrastructure's repository.
	//manual:publish
	Template string `json:"template,omitempty"`
	Commit   string `json:"commit,omitempty"`
	// Back makes a Deploy a rollback of both the image and its settings.
	Back bool `json:"rollback,omitempty"`
	// Needs are the variables that came with a promoted image.
	Needs Names `json:"needs,omitempty"`
	// KeepSettings lets the image go out in spite of a [Mismatch].
	KeepSettings bool `json:"keepSettings,omitempty"`
}

var (
	templateForm = regexp.MustCompile(`^[0-9a-f]{0,12}$`)
	commitForm   = regexp.MustCompile(`^([0-9a-f]{7,64}(-dirty)?)?$`)
)

// suits reports whether only a deploy has set the fields that are a deploy's, and in their forms.
func (p Pairing) suits(intent Intent) bool {
	if intent != Deploy {
		return p.Template == "" && p.Commit == "" && !p.Back
	}
	return templateForm.MatchString(p.Template) && commitForm.MatchString(p.Commit)
}

// ParseRequest reads a value of desired-image.
func ParseRequest(value string) (Request, error) {
	value = strings.TrimSpace(value)
	if !strings.HasPrefix(value, "{") {
		return Request{Image: value}, nil
	}
	r, err := Decode[Request](value)
	if err != nil {
		return Request{Image: value}, fmt.Errorf("the request is %w; write a tag, a digest or a full image reference", err)
	}
	// People write requests. One with "sets" for "set" would otherwise go out alone.
	strict := json.NewDecoder(strings.NewReader(value))
	strict.DisallowUnknownFields()
	if err := strict.Decode(new(Request)); err != nil {
		return Request{Image: r.Image}, fmt.Errorf(`the request has an %s; use "image", "note" and "set", which has "id" and "services"`,
			strings.TrimPrefix(err.Error(), "json: "))
	}
	set, setErr := r.Set.keyed()
	switch {
	case !slices.Contains([]Intent{"", Rollback, Cancel, Deploy}, r.Intent):
		err = fmt.Errorf("this controller does not know the intent %q; deploy a newer release stack", r.Intent)
	case (r.Intent == Cancel) != (r.Cancels > 0):
		err = errors.New(`a cancel, and only a cancel, names a release, as in {"intent": "cancel", "cancels": 42}`)
	case (r.Intent == Deploy) != (r.PauseID != "") || r.PauseID != "" && !IsPauseID(r.PauseID) || !r.suits(r.Intent) || !r.Sidecars.suit(r.Intent):
		err = errors.New("only holdfast deploy can ask for an image on behalf of a deploy")
	case setErr != nil:
		err = setErr
	case set.Exists() && (r.Intent == Rollback || r.Intent == Cancel || r.Back):
		err = errors.New(`a rollback or a cancel is never part of a set; leave "set" out, and write one for each service`)
	default:
		r.Needs = r.Needs.With("") // which cuts a list that is too long
		r.Set, r.Origin = set, r.Origin.clipped()
		return r, nil
	}
	return Request{Image: r.Image}, err
}

// Encode returns the parameter's value, which for an ordinary release is just the image.
func (r Request) Encode() string {
	if r == (Request{Image: r.Image}) {
		return r.Image
	}
	r.Format = Format
	return encode(r)
}

// A State is how far a request has come, as the docs tell it. The controller has finer phases.
type State string

// States on the way.
const (
	Pending    State = "pending"     // not yet checked
	Waiting    State = "waiting"     // admissible, and waiting for its turn or for the stack
	Preparing  State = "preparing"   // its pre-release task runs
	RollingOut State = "rolling-out" // the stack and ECS are taking its image
	Restoring  State = "restoring"   // given up; the last good image is being put back
)

// Final states.
const (
	Succeeded  State = "succeeded"
	Rejected   State = "rejected" // nothing ran
	Failed     State = "failed"   // its task or its rollout failed, or it was cancelled
	Superseded State = "superseded"
)

// Final reports whether a request in this state has ended.
func (s State) Final() bool {
	return s == Succeeded || s == Rejected || s == Failed || s == Superseded
}

// An ID identifies a request. The version alone would not: it starts again at 1
// if desired-image is deleted.
type ID struct {
	Version     int64     `json:"release"`
	RequestedAt time.Time `json:"requestedAt,omitzero"`
}

// NewID returns the id of the version of desired-image written at the given time.
func NewID(version int64, at time.Time) ID { return ID{version, at.Round(time.Millisecond).UTC()} }

// Is reports whether two ids name the same request.
func (id ID) Is(other ID) bool {
	return id.Version == other.Version && id.RequestedAt.Equal(other.RequestedAt)
}

// After reports whether id was written later than other.
func (id ID) After(other ID) bool {
	if id.RequestedAt.Equal(other.RequestedAt) {
		return id.Version > other.Version
	}
	return id.RequestedAt.After(other.RequestedAt)
}

// A Release is a request and what became of it.
type Release struct {
	// Format is for Holdfast's own use.
	//manual:publish
	Format int `json:"format,omitempty"`
	ID
	State State `json:"state,omitempty"`
	// Image is repository@digest, with the digests of any released sidecars, once the request has been checked.
	//manual:publish
	Image string `json:"image"`
	// Reason says why it ended as it did, or what it waits for.
	Reason      string    `json:"reason,omitempty"`
	Requested   string    `json:"requested,omitempty"` // the image as it was asked for
	RequestedBy string    `json:"requestedBy,omitempty"`
	Intent      Intent    `json:"intent,omitempty"`
	Leaves      string    `json:"leaves,omitempty"`
	Note        string    `json:"note,omitempty"`
	EndedAt     time.Time `json:"endedAt,omitzero"`
	Cancels     int64     `json:"cancels,omitempty"`
	PauseID     string    `json:"hold,omitempty"`
	Pairing
	Set      Set      `json:"set,omitzero"`
	Origin   Origin   `json:"origin,omitzero"`
	Sidecars Sidecars `json:"-"` // only the request's check reads them
	Preview  string   `json:"-"` // likewise
	// LostSlot marks a copy's release whose preview no longer had the slot, though nobody had taken it down.
	LostSlot bool `json:"lostSlot,omitempty"`
	// Settings are those that a deploy brought with the image.
	Settings Settings `json:"settings,omitzero"`
	// Mismatch is why the release was rejected, or what it went out in spite of.
	Mismatch Mismatch `json:"mismatch,omitzero"`
	// CancelledBy is the id of the cancel that ends or ended this release.
	CancelledBy int64 `json:"cancelledBy,omitempty"`
	// Unproven marks a release that succeeded while its image had not been seen to work.
	Unproven bool `json:"unproven,omitempty"`
	// Reset says which counts, set outside the template, the release put back.
	Reset string `json:"reset,omitempty"`
	// PreReleaseTask, PostReleaseTask and FailedTask are task ids, which lead to the tasks' logs.
	PreReleaseTask  string `json:"preReleaseTask,omitempty"`
	PostReleaseTask string `json:"postReleaseTask,omitempty"`
	FailedTask      string `json:"failedTask,omitempty"`
	FailedContainer string `json:"failedContainer,omitempty"`
	FailedProcess   string `json:"failedProcess,omitempty"`
	// FailedService is the member that has failed the release's set, if that is another.
	FailedService string `json:"failedService,omitempty"`
	// PostReleaseSkipped is set if the service has a post-release task, and wanted no tasks for it to check.
	PostReleaseSkipped bool `json:"postReleaseSkipped,omitempty"`
}

// Pending returns the release that a request is until the controller has checked it.
func (r Request) Pending(id ID) Release {
	return Release{
		ID: id, State: Pending, Requested: r.Image, Intent: r.Intent,
		Leaves: r.Leaves, Note: r.Note, Cancels: r.Cancels, PauseID: r.PauseID, Pairing: r.Pairing,
		Set: r.Set, Origin: r.Origin, Sidecars: r.Sidecars, Preview: r.Preview,
	}
}

// Brought reports whether the release made its image the good one. A cancel brings none, whatever its record has.
func (r Release) Brought() bool { return r.State == Succeeded && r.Intent != Cancel }

// GoesBack reports whether the release is a rollback, of the image alone or with its settings.
func (r Release) GoesBack() bool { return r.Intent == Rollback || r.Back }

// Encode returns the release as a version of the history parameter.
func (r Release) Encode() string {
	r.Format = Format
	if value := fit(&r, r.texts(), r.names()); len(value) <= MaxBytes {
		return value
	}
	r.Set.Services = ""
	return encode(r)
}

// texts returns the fields that only people read.
func (r *Release) texts() []*string {
	return []*string{&r.Reason, &r.Requested, &r.RequestedBy, &r.Note, &r.Reset, &r.Origin.Source, &r.Origin.Run, &r.Origin.Actor}
}

// names returns the fields that come from outside and that programs read too, which are the last to be cut.
func (r *Release) names() []*string {
	names := []*string{&r.Leaves, &r.FailedContainer, &r.FailedProcess, &r.FailedService, &r.Commit, &r.Settings.Before, &r.Mismatch.Commit, &r.Mismatch.Before}
	names = append(names, &r.Origin.Commit, &r.Origin.From, &r.Origin.Tag)
	for _, list := range []*Names{
		&r.Needs, &r.Settings.Added, &r.Settings.Changed, &r.Settings.Removed, &r.Mismatch.Lacks, &r.Mismatch.Changed,
	} {
		names = append(names, (*string)(list))
	}
	return names
}
