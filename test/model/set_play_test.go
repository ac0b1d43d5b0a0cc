package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/holdfast/holdfast/internal/model/image"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/engine/machine"
	"github.com/holdfast/holdfast/internal/model/record"
	holdfast "github.com/holdfast/holdfast/internal/ops/deploy"
	folder "github.com/holdfast/holdfast/internal/review/assembly"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/sandbox"
)

// A setGame is one setHistory being played.
type setGame struct {
	*table
	setHistory

	nextAt   time.Time
	services map[string]*teamService
	sets     []*playedSet
	due      []*member // requests that have yet to be written
	deployer *setDeployer
	tasks    map[string]bool
	// brokenStack is the one in which no task definition can be registered.
	brokenStack string
	// At some time, a status or a verdict was deleted, or a plain deploy was made.
	forgot, deployedPlainly bool
}

type teamService struct {
	record.Service
	requests []*member // by version, less one
	good     string
	phase    machine.Phase
	troubled bool // it has been frozen, or its stack has been put in a state that fails a set

	tasksMovedAt time.Time
}

// A playedSet is a set, or a release of one service.
type playedSet struct {
	record.Set
	members map[string]*member
	// excused is set if it has a flaw, or something has happened that may rightly fail it.
	excused     bool
	variant     int       // of a deploy's templates
	failedAt    time.Time // when a member was first seen to be given up
	neverStarts bool      // a member is not written, or is sure to be rejected
	cdkRefuses  bool      // to update one of the stacks
	failsAt     string    // the service that is sure to fail it, if nothing else does
}

type member struct {
	of                *playedSet
	service           *teamService
	request           record.Request
	image             string
	isNew, rollback   bool
	at, movedAt       time.Time
	version           int64
	checked, passed   bool
	migrated          bool
	adopted           bool
	breaksSchedule    bool
	foundNewTasks     bool // which have to prove themselves, even with the good image
	committed, served bool
	ended             record.Release
}

func wantSetsKept(t rig.T, h setHistory) {
	t.Helper()
	if v := playSets(t, h, machine.Decide); v != nil {
		t.Fatalf("the real rules break %q: %s\n%+v\n%s", v.promise, v.how, h, v.story)
	}
}

// playSets returns the first promise that a history breaks, or nil.
func playSets(t rig.T, h setHistory, decide func(machine.World) machine.Step) *violation {
	g := &setGame{setHistory: h, services: map[string]*teamService{}, tasks: map[string]bool{}}
	for _, name := range team {
		g.services[name] = &teamService{Service: service.Environment.Service(name), good: record.NoImage}
	}
	g.table = newTable(t, g, h.Readings, &g.Faults, decide)
	g.DeployAssembly(teamAssembly(t, 0))
	g.startFaults()
	g.FailResource(g.failResource)
	g.nextAt = g.Now().Add(h.Moves[0].After)
	for end := g.Now(); g.broken == nil && g.Now().Before(end.Add(time.Minute)); g.tick(time.Second) {
		if len(g.Moves) > 0 || len(g.due) > 0 {
			end = g.Now()
		}
	}
	g.stopFaults()
	g.brokenStack = ""
	g.calmDown()
	if g.deployer != nil {
		g.deployer.stop()
	}
	return g.result()
}

func (g *setGame) tick(d time.Duration) {
	g.Advance(d)
	g.interleave()
	g.checkPrompt()
	if g.deployer != nil && !g.deployer.step() {
		g.deployer = nil
	}
	g.redeliver()
}

func (g *setGame) interleave() {
	g.outside = true
	defer func() { g.outside = false }()
	g.watch()
	g.Down = g.Now().Before(g.upAt)
	for g.faulty && len(g.Moves) > 0 {
		m := g.Moves[0]
		if phase := g.services[m.Of].phase; g.Now().Before(g.nextAt) && (m.Upon == "" || m.Upon != phase) {
			break
		}
		if g.Moves = g.Moves[1:]; len(g.Moves) > 0 {
			g.nextAt = g.Now().Add(g.Moves[0].After)
		}
		g.note("%s of %s, without %q, flaw %q: %v", m.Kind, m.Of, m.Without, m.Flaw, g.make(m))
	}
	g.due = slices.DeleteFunc(g.due, func(m *member) bool { return !g.Now().Before(m.at) && g.write(m) == nil })
}

func (g *setGame) make(m setMove) error {
	s := g.services[m.Of]
	switch m.Kind {
	case releaseSet, repeatSet:
		g.releaseSet(m)
	case releaseAlone:
		g.due = append(g.due, g.newSet([]string{m.Of}, m).members[m.Of])
	case rollBack:
		if s.good == record.NoImage {
			return errors.New("not now")
		}
		return g.write(&member{service: s, request: record.Request{Image: s.good, Intent: record.Rollback}, image: s.good, rollback: true})
	case cancel:
		version := cmp.Or(g.Status(s.Service).Active.Version, int64(len(s.requests)))
		if version == 0 {
			return errors.New("not now")
		}
		return g.write(&member{service: s, request: record.Request{Intent: record.Cancel, Cancels: version}})
	case freeze, unfreeze:
		g.excuse(s)
		_, err := g.Store.SetFreeze(ctx, s.Parameter(record.FreezeRecord), record.Freeze{Frozen: m.Kind == freeze})
		s.troubled = s.troubled || m.Kind == freeze
		return err
	case deployHolding, deployImage:
		return g.startDeployer(m)
	case killDeploy:
		if g.deployer != nil {
			g.deployer.killed, g.deployer.holding = true, false
			g.excuse(slices.Collect(maps.Values(g.services))...)
		}
	case killController:
		g.killController(m.N)
	case deploy, reverseOrder, breakStack:
		return g.deployPlainly(s, m.Kind)
	case cancelByHand:
		return g.cancelByHand(s)
	case stopRegistry:
		g.registryUpAt = g.Now().Add(time.Minute)
	case holdCount:
		_, err := g.Store.SetScale(ctx, s.Service, record.Scale{Counts: []record.HeldCount{{Bounds: record.Bounds{Min: 2 + m.N%2, Max: 2 + m.N%2}}}})
		return err
	case deleteStatus:
		return g.deleteStatus(s)
	case deleteVerdict:
		g.forgot = true
		for _, name := range g.verdicts() {
			_, _ = g.SSM.DeleteParameter(ctx, &ssm.DeleteParameterInput{Name: &name})
		}
	}
	return nil
}

func (g *setGame) deployPlainly(s *teamService, kind string) error {
	g.excuse(s)
	g.deployedPlainly = true
	n, stack := plainVariant, s.StackName()
	if kind == reverseOrder {
		n, s.troubled = reversed, true
	}
	changeSet, err := g.Prepare(stack, fmt.Sprint("set", len(g.diary)), teamAssembly(g.t, n).Stacks[stack].Body)
	if err != nil || kind != breakStack || changeSet == "" {
		return errors.Join(err, g.Execute(changeSet))
	}
	s.troubled, g.brokenStack = true, stack
	_, err = g.CFN.ExecuteChangeSet(ctx, &cloudformation.ExecuteChangeSetInput{ChangeSetName: &changeSet, DisableRollback: new(true)})
	return err
}

func (g *setGame) failResource(stack, _, resourceType string, op sandbox.Operation) error {
	if stack == g.brokenStack && resourceType == "AWS::ECS::TaskDefinition" {
		return errors.New("it cannot be registered")
	}
	web := g.services["web"]
	doomed := func(r *member) bool { return r.breaksSchedule && r.committed && !r.ended.Exists() }
	if resourceType == "AWS::Scheduler::Schedule" && op != sandbox.Rollback && op != sandbox.Delete &&
		!web.phase.Restoring() && slices.ContainsFunc(web.requests, doomed) {
		return errors.New("its role cannot be assumed")
	}
	return nil
}

// cancelByHand stops the update of a deploy's member, while web has yet to start a task. In the seconds
// in which the last gates open, no other member could hear of it in time: see docs/limits.md.
func (g *setGame) cancelByHand(s *teamService) error {
	d := g.deployer
	if d == nil || d.set == nil || d.set.members["web"] == nil || d.set.members["web"].served || !g.Faults.none() || s.phase != machine.Passed {
		return errors.New("not now")
	}
	g.excuse(s)
	_, err := g.CFN.CancelUpdateStack(ctx, &cloudformation.CancelUpdateStackInput{StackName: new(s.StackName())})
	return err
}

// deleteStatus acts while a set is under way, or nothing is. The histories of one service say why.
func (g *setGame) deleteStatus(s *teamService) error {
	status := g.Status(s.Service)
	if status.Ended.Exists() || status.Active.Exists() && !status.Active.Set.Exists() || s.good == record.NoImage {
		return errors.New("not now")
	}
	g.excuse(s)
	g.forgot = true
	_, err := g.SSM.DeleteParameter(ctx, &ssm.DeleteParameterInput{Name: new(s.Parameter(record.StatusRecord))})
	return err
}

func (g *setGame) verdicts() []string {
	names, _ := g.Store.ListByReading(ctx, service.Environment.Path()+"/_sets")
	return names
}

// newSet pushes an image for each service. That of the move's own has its flaw.
func (g *setGame) newSet(names []string, m setMove) *playedSet {
	set := &playedSet{members: map[string]*member{}}
	for i, name := range names {
		s, flaw := g.services[name], ""
		if name == m.Of {
			flaw = m.Flaw
		}
		r := &member{of: set, service: s, isNew: true, at: g.Now().Add(time.Duration(i) * m.Gap)}
		tag := fmt.Sprint(name, len(g.sets))
		switch {
		case flaw == crashes, (flaw == badTask || flaw == hangs) && name != "front", flaw == badTest && name == "api":
			tag, set.failsAt = tag+"-"+flaw, name
		case flaw == notPushed:
			r.image, set.failsAt, set.neverStarts = tag, name, true
		case flaw == unchanged && s.good != record.NoImage:
			r.image, r.isNew = s.good, false
		}
		if r.image == "" {
			r.image = g.Push("api", tag)
			if name == "web" {
				r.image += " proxy=" + image.Digests(g.Push("api", fmt.Sprint("proxy", len(g.sets))))
			}
		}
		r.request.Image, set.members[name] = r.image, r
	}
	g.sets = append(g.sets, set)
	return set
}

func (g *setGame) releaseSet(m setMove) {
	names, id := m.members(), fmt.Sprint("set", len(g.sets))
	var earlier *playedSet
	if i := len(g.sets) - 1; m.Kind == repeatSet && i >= 0 && g.sets[i].Exists() && g.sets[i].hasEnded() {
		earlier = g.sets[i]
		names, id = earlier.Members(), earlier.ID
	}
	set := g.newSet(names, m)
	set.Set, set.excused = rig.Must(record.NewSet(id, names))(g.t), earlier != nil
	for _, name := range names {
		r := set.members[name]
		r.request.Set = set.Set
		if name == m.Of && (m.Flaw == notWritten || m.Flaw == writtenLate) && earlier == nil {
			r.at, set.failsAt, set.neverStarts = r.at.Add(3*time.Minute), name, true
		}
		if name != m.Of || m.Flaw != notWritten || earlier != nil {
			g.due = append(g.due, r)
		}
	}
}

// hasEnded reports whether every member has been written, and has ended.
func (s *playedSet) hasEnded() bool {
	return !slices.ContainsFunc(slices.Collect(maps.Values(s.members)), func(m *member) bool { return !m.ended.Exists() })
}

func (g *setGame) write(r *member) error {
	name, value := r.service.Parameter(record.DesiredImage), r.request.Encode()
	_, err := g.SSM.PutParameter(ctx, &ssm.PutParameterInput{Name: &name, Value: &value, Type: "String", Overwrite: new(true)})
	if err == nil {
		g.written(r)
	}
	return err
}

func (g *setGame) written(r *member) {
	s := r.service
	g.excuse(s) // what has not started may be superseded
	s.requests = append(s.requests, r)
	r.at, r.movedAt, r.version = g.Now(), g.Now(), int64(len(s.requests))
	g.note("%s gets request %d: %s", s.Name, r.version, r.request.Encode())
	if r.of != nil && s.troubled {
		r.of.excused = true
	}
}

// excuse notes that something may rightly fail the sets which are open in some services.
func (g *setGame) excuse(services ...*teamService) {
	for _, s := range services {
		for _, r := range s.requests {
			if r.of != nil && !r.ended.Exists() {
				r.of.excused = true
			}
		}
	}
}

// A setDeployer is the holdfast deploy of several services.
type setDeployer struct {
	*command
	services []string
	set      *playedSet
	holding  bool
}

func (g *setGame) startDeployer(m setMove) error {
	if g.deployer != nil {
		return errors.New("one is running")
	}
	d := &setDeployer{command: g.newCommand(), services: m.members()}
	work := holdfast.Work{Environment: service.Environment, Paused: d.services}
	if m.Kind == deployImage {
		d.set, work.Images = g.newSet(d.services, m), map[string]string{}
		d.set.variant = m.N % 2
		for name, r := range d.set.members {
			work.Images[name] = r.image
		}
	}
	if m.Kind == deployImage && m.Flaw == noUpdate {
		d.set.failsAt, d.set.cdkRefuses, d.cdk.Refuses = m.Of, true, g.services[m.Of].StackName()
	}
	if m.Kind == deployImage && m.Flaw == badSchedule && m.Of == "web" {
		d.set.failsAt, d.set.members[m.Of].breaksSchedule = m.Of, true
	}
	dir, source := rig.Must(os.MkdirTemp("", "holdfast-model-"))(g.t), teamAssembly(g.t, m.N%2).Dir
	for _, file := range rig.Must(filepath.Glob(filepath.Join(source, "*.json")))(g.t) { // the deploy edits its own copy
		rig.Check(g.t, os.WriteFile(filepath.Join(dir, filepath.Base(file)), rig.Must(os.ReadFile(file))(g.t), 0o600))
	}
	work.Rest = slices.DeleteFunc(rig.Must(folder.Read(dir))(g.t), func(s folder.Stack) bool {
		return !slices.ContainsFunc(d.services, func(name string) bool { return g.services[name].StackName() == s.Name })
	})
	recheck := func(context.Context, bool) error { d.holding = !d.killed; return nil }
	d.start(&holdfast.Deploy{Work: work, Folder: dir, Recheck: recheck}, func(name, value string) {
		if s, kind, _ := record.ParseName(name); kind == record.DesiredImage {
			r := d.set.members[s.Name]
			r.request = rig.Must(record.ParseRequest(value))(g.t)
			d.set.Set = r.request.Set
			g.written(r)
		} else if letsGo(value) {
			d.holding = false
		}
	}, func(error) { rig.Check(g.t, os.RemoveAll(dir)) })
	g.deployer = d
	return nil
}
