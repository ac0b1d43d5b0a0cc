package controller

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/engine/machine"
	"github.com/holdfast/holdfast/internal/model/record"
)

const (
	// shareSize is how many of the app's services one sweep reads in full.
	shareSize = 34
	// specRounds is how many rounds of sweeps go by between passes over a service that has lost its spec.
	specRounds = 10
	// jobsMinutes is how often every job is looked at, well within the hour for which ECS remembers a task.
	jobsMinutes = 20
	// freshFreeze is how long after a change to the environment's freeze every sweep looks for all who owe it an answer.
	freshFreeze = 2 * time.Minute
	// slotsRound is the fewest minutes in a round with previews, whose copies make the listing long.
	slotsRound = 4
)

var (
	// briefKinds show a new request and unfinished work.
	briefKinds = []record.Kind{record.DesiredImage, record.StatusRecord}
	// fullKinds also show the rarer changes.
	fullKinds = append([]record.Kind{record.AdmittedImage, record.FreezeRecord, record.SpecRecord}, briefKinds...)
)

// Findings are the work that a sweep has found.
type Findings struct {
	Due   []string // the services that need a pass
	Slots []string // a message for each slot that needs a look
	Jobs  Watched
}

// Sweep looks for work. It makes up for lost events, and is
// the clock behind every deadline.
//
// It reads only Parameter Store, in bulk. What shows only in a stack is caught by a
// pass over one more service in most minutes, in turn.
func (c *Controller) Sweep(ctx context.Context) (Findings, error) {
	shared, err := c.store.Get(ctx, c.Environment.Roster(), c.Environment.Freeze())
	if err != nil {
		return Findings{}, err
	}
	// Without a roster, the listing finds every service.
	roster, _ := record.Decode[record.Roster](shared[c.Environment.Roster()].Value)
	freeze := shared[c.Environment.Freeze()]
	pauses, err := c.store.Pauses(ctx, c.Environment)
	if err != nil {
		return Findings{}, err
	}
	slots, err := c.store.Slots(ctx, c.Environment, roster.Previews.Numbers()...)
	if err != nil {
		return Findings{}, err
	}
	freezeIsFresh := c.Now().Sub(freeze.Modified) < freshFreeze
	awake, dormant := splitCopies(roster.Previews, slots, pauses, freezeIsFresh)
	looks, listed := c.planLooks(ctx, roster, slices.Concat(roster.Services, awake), dormant, freezeIsFresh)
	var names []string
	for _, l := range looks {
		for _, kind := range l.kinds() {
			names = append(names, l.service.Parameter(kind))
		}
	}
	values, err := c.store.Get(ctx, names...)
	if err != nil {
		return Findings{}, err
	}
	c.deleteOldPauses(ctx, pauses)
	if err := c.deleteOldVerdicts(ctx, listed, values); err != nil {
		c.Log.Warn("could not delete the verdicts on old sets", "error", err)
	}
	var due, unproven []string
	for _, l := range looks {
		status, _ := store.ValidStatus(values[l.service.Parameter(record.StatusRecord)])
		inForce := machine.PausesInForce(c.Now(), l.service.Name, status.Pauses, pauses)
		if l.due(values, freeze) || status.Scaled.Due(c.Now()) || !slices.Equal(status.Pauses, inForce) {
			due = append(due, l.service.Name)
		} else if status.GoodProof != record.Seen {
			unproven = append(unproven, l.service.Name)
		}
	}
	// No event tells the controller that a service has woken. A large app's sleeping services take turns.
	if len(looks) > shareSize && len(unproven) > 0 {
		unproven = []string{unproven[int(c.Now().Unix()/60)%len(unproven)]}
	}
	return Findings{append(due, unproven...), c.dueSlots(roster, slots, values, listed), watched(looks, values, listed)}, nil
}

// deleteOldPauses removes those that ended long enough ago for every pass to have seen that.
func (c *Controller) deleteOldPauses(ctx context.Context, pauses []record.Pause) {
	const kept = 10 * time.Minute
	for _, pause := range pauses {
		if c.Now().Sub(pause.Written) > pause.Lease.Duration()+kept {
			if err := c.store.DeletePause(ctx, c.Environment, pause.ID); err != nil {
				c.Log.Warn("could not delete an old hold", "hold", pause.ID, "error", err)
			}
		}
	}
}

// A look is what one sweep does about one service.
type look struct {
	service  record.Service
	inApp    bool
	full     bool // it reads fullKinds, not only briefKinds
	itsTurn  bool // it wakes the service whatever it reads
	specTurn bool // it wakes the service if that has lost its spec
	jobsTurn bool // it has the service's jobs looked at whatever their records say
}

// planLooks gives each of the services in use a look. In a large app, a round of sweeps
// takes several minutes: one for the full look at each share of the services, and one
// to find those that have left the app. In a small app with no previews, each sweep is a whole round.
// The dormant copies get only the first turn of each round, one after the other.
// It also returns the names of the environment's parameters, if it has listed them.
func (c *Controller) planLooks(
	ctx context.Context, roster record.Roster, inUse, dormant []string, findAll bool,
) (looks []look, listed []string) {
	minute, shares := int(c.Now().Unix()/60), 0
	if len(inUse) > shareSize {
		shares = (len(inUse) + shareSize - 1) / shareSize
	}
	minutesPerRound := 1 + shares
	if roster.Previews.Slots > 0 {
		minutesPerRound = max(minutesPerRound, slotsRound)
	}
	round, share := minute/minutesPerRound, minute%minutesPerRound
	specTurn, jobsTurn := round%specRounds == 0, minute%jobsMinutes < minutesPerRound
	turn, hasTurn := minute, true
	if minutesPerRound > 1 { // the listing costs enough for one minute
		first := min(len(dormant), 1)
		turn, hasTurn = round*(minutesPerRound-1-first)+share-first, share >= first && share < minutesPerRound-1
	}
	if len(dormant) > 0 && share == 0 {
		looks = append(looks, look{service: c.Environment.Service(dormant[round%len(dormant)]), inApp: true, itsTurn: true})
	}

	for i, name := range inUse {
		looks = append(looks, look{
			service: c.Environment.Service(name), inApp: true, full: shares == 0 || i/shareSize == share,
			itsTurn: hasTurn && i == turn%len(inUse), specTurn: specTurn, jobsTurn: minute%jobsMinutes <= shares,
		})
	}
	if share != minutesPerRound-1 && !findAll {
		return looks, nil
	}
	listed, err := c.store.ListCheaply(ctx, c.Environment.Path())
	if err != nil { // the app's own services need no listing, and must not wait for one
		c.Log.Warn("could not look for services that have left the app", "error", err)
	}
	others := otherServices(listed, roster)
	for i, name := range others {
		looks = append(looks, look{
			service: c.Environment.Service(name),
			full:    true, itsTurn: i == round%max(len(inUse)+len(others), specRounds), specTurn: specTurn, jobsTurn: jobsTurn,
		})
	}
	return looks, listed
}

// otherServices returns the services that have parameters and are not in the app.
func otherServices(listed []string, roster record.Roster) []string {
	var others []string
	for _, name := range listed {
		service, kind, ok := record.ParseName(name)
		if ok && slices.Contains(fullKinds, kind) && record.CheckName(service.Name) == nil && !roster.Has(service.Name) {
			others = append(others, service.Name)
		}
	}
	return slices.Compact(others)
}

func (l look) kinds() []record.Kind {
	if l.full {
		return fullKinds
	}
	return briefKinds
}

// due reports whether the parameters that the look has read call for a pass.
func (l look) due(values map[string]store.Parameter, environmentFreeze store.Parameter) bool {
	read := func(kind record.Kind) store.Parameter { return values[l.service.Parameter(kind)] }
	exists := func(kind record.Kind) bool { return read(kind).Version != 0 }
	newer := func(p store.Parameter, than record.ID) bool { return p.Version != 0 && p.ID().After(than) }

	status, valid := store.ValidStatus(read(record.StatusRecord))
	freezeSeen := record.ID{Version: math.MaxInt64, RequestedAt: status.FreezeSeen}
	answersFreezes := l.inApp || exists(record.SpecRecord) || exists(record.StatusRecord)
	hasAdmitted := l.inApp || exists(record.AdmittedImage) || exists(record.SpecRecord) // or ought to
	switch {
	case l.itsTurn, status.Busy(), status.Trial.Exists(), status.GatesFor != "", exists(record.StatusRecord) && !valid,
		newer(read(record.DesiredImage), status.Checked),
		answersFreezes && (newer(environmentFreeze, freezeSeen) || newer(read(record.FreezeRecord), freezeSeen)):
		return true
	case !l.full:
		return false
	case hasAdmitted && read(record.AdmittedImage).Value != status.Admitted():
		return true
	case !l.inApp && isCopy(read(record.SpecRecord)) && (status.Admitted() != record.NoImage || !status.UsedSince.IsZero()):
		return true // its slot has been removed
	case !exists(record.SpecRecord): // it may stay so for ever, and no pass can bring a spec back
		return l.specTurn && (status.Admitted() != record.NoImage || status.Attention != "")
	}
	return status.Attention != ""
}

func isCopy(spec store.Parameter) bool {
	decoded, _ := record.Decode[record.Spec](spec.Value)
	return decoded.Copy.Exists()
}
