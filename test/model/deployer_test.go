package model

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"

	"github.com/holdfast/holdfast/internal/model/record"
	holdfast "github.com/holdfast/holdfast/internal/ops/deploy"
	folder "github.com/holdfast/holdfast/internal/review/assembly"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

// deployerStep is the longest that the game lets pass without giving a deployer its turn.
const deployerStep = 3 * time.Second

// A deployer is the holdfast deploy of one service.
type deployer struct {
	*game
	*command
	asks     *request // with --image
	variant  int      // of the template that comes with that image
	holding  bool     // it has been told that releases are held, and has not let go
	gone     bool     // it has let go or been killed
	executed bool     // its cdk has begun an update
}

func (g *game) startDeployer(m move) error {
	if g.deployer != nil {
		return errors.New("one is running")
	}
	d := &deployer{game: g, command: g.newCommand()}
	work, n := holdfast.Work{Environment: service.Environment, Paused: []string{service.Name}}, m.N%(failsEarly+1)
	if m.Kind != deployHolding {
		d.asks, n = g.deployersRequest(m)
		d.asks.deployer, d.variant = d, n
		work.Images = map[string]string{service.Name: d.asks.image}
	}
	dir := assembly(g.t, variant{g.Shape, n}).Dir
	work.Rest = slices.DeleteFunc(rig.Must(folder.Read(dir))(g.t), func(s folder.Stack) bool { return s.Name != service.StackName() })
	d.watchCDK()

	d.start(&holdfast.Deploy{
		Work: work, Folder: dir, Back: m.Kind == deployBack,
		Recheck: func(context.Context, bool) error { d.holding = !d.killed; return nil },
	}, d.wrote, func(err error) {
		if g.Faults.none() && strings.Contains(fmt.Sprint(err), says.PauseRefused) {
			g.breaks(deployCopes, "%v", err)
		}
	})
	g.deployer = d
	return nil
}

// deployersRequest returns what a deploy asks for, and the variant of the template that it brings.
func (g *game) deployersRequest(m move) (*request, int) {
	kinds := []string{releaseGood, releaseBadTest, releaseCrash, releaseGood, releaseBadMail, releaseBadTask}
	r := g.newRequest(kinds[m.N%len(kinds)])
	earlier := slices.DeleteFunc(slices.Clone(g.requests), func(r *request) bool { return !r.good })
	switch r.back = m.Kind == deployBack; {
	case r.back && len(earlier) > 0:
		r.kind, r.image = earlier[m.N%len(earlier)].kind, earlier[m.N%len(earlier)].image
	case m.N == 7:
		r.kind, r.image = releaseBadTask, g.Push("api", g.hangingTag())
	case m.N >= len(kinds) && g.good != record.NoImage: // the person says that the running image suits the new settings
		r.kind, r.image = g.kindOf(g.good), g.good
		g.suited[g.good] = true
	default:
		r.image = g.Push("api", g.newTag(r.kind))
	}
	if r.back && m.N < 7 { // or else someone has forgotten to check out the earlier settings
		return r, original
	}
	return r, withImage
}

// deployTwin is a plain deploy that carries a holdfast deploy's image, with the very settings that it came with.
func (g *game) deployTwin() error {
	active, stack := g.Status(service).Active, service.StackName()
	gatesOn := g.Get(service.Parameter(record.GatesRecord)) == record.GatesOn
	if active.Stage != record.AwaitingDeploy || active.Back || !gatesOn {
		return errors.New("not now") // a person would be parting those settings from their image
	}
	set := changeSet{images: g.checkDeployable(), twin: true}
	var err error
	set.id, err = g.Prepare(stack, fmt.Sprint("set", len(g.diary)), assembly(g.t, variant{g.Shape, withImage}).Stacks[stack].Body)
	return errors.Join(err, g.execute(set))
}

// cancelByHand is what someone may do in CloudFormation's console.
func (g *game) cancelByHand() error {
	r := g.deployOf(g.Status(service).Active.Image)
	if r == nil || !r.deployer.executed && !r.atGate || r.completed {
		return errors.New("there is none")
	}
	if !r.decidedAt.IsZero() && g.Readings.RollbackRereadsSSM {
		return errors.New("not now") // admitted-image has to hold the new image by then: see internal/engine/README.md
	}
	_, err := g.CFN.CancelUpdateStack(ctx, &cloudformation.CancelUpdateStackInput{StackName: new(service.StackName())})
	r.stopped = r.stopped || err == nil
	return err
}

// watchCDK holds a deploy to what a plain one is held to, except for the update that brings an image.
func (d *deployer) watchCDK() {
	var set changeSet
	d.cdk.Prepared = func(folder.Stack) {
		d.outside = true
		set = changeSet{id: "holdfast deploy", images: d.checkDeployable()}
		d.outside = false
	}
	d.cdk.Executed = func(folder.Stack) {
		d.interleave()
		d.executed = true
		if d.note("its cdk executes a change set"); d.asks == nil {
			d.deploying = set
		}
	}
}

func (d *deployer) wrote(name, value string) {
	switch {
	case strings.HasSuffix(name, string(record.DesiredImage)):
		d.note("it asks for %s", d.asks.image)
		d.written(d.asks)
	case letsGo(value):
		d.holding, d.gone = false, true
	default:
		d.renewed = d.Now()
	}
}

func (g *game) stepDeployer() {
	if d := g.deployer; d != nil && !d.step() {
		g.deployer, d.gone = nil, true
	}
}

func (g *game) killDeployer() error {
	d := g.deployer
	if d == nil {
		return errors.New("none is running")
	}
	d.killed, d.holding, d.gone = true, false, true
	return nil
}
