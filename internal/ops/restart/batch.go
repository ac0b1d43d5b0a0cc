package restart

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/status"
)

// A Batch is the restarts that one command makes, all at the same time.
type Batch struct {
	aws       aws.Config
	live      *live.Reader
	byService [][]*Process
}

// A Process is the restart of one of a service's processes.
type Process struct {
	Restart
	Verdict
	Service, Name string
	// Spec is that of the process alone.
	Spec *record.Spec

	stack  live.Stack
	before live.Service
}

// Label returns the process's SERVICE or SERVICE/PROCESS.
func (p *Process) Label() string { return record.Label(p.Service, p.Name) }

// Image returns the one that the process ran when the restart was prepared.
func (p *Process) Image() string { return p.before.Image }

// Summary says how the restart stands, and why.
func (p *Process) Summary() string {
	return strings.TrimSuffix(p.Label()+": restart "+string(p.State)+": "+p.Reason, ": ")
}

// A BlockedError says why a process cannot be restarted now.
type BlockedError struct{ Label, Obstacle string }

func (e BlockedError) Error() string { return "cannot restart " + e.Label + ": " + e.Obstacle }

// Prepare reads the services, and fails unless every process can be restarted. It starts nothing.
// Only holds, by service, the processes to restart. A service that it lacks is restarted whole.
func Prepare(ctx context.Context, cfg aws.Config, services []store.Records, only map[string][]string) (*Batch, error) {
	b := &Batch{aws: cfg, live: live.New(cfg)}
	var err error
	b.byService, err = awsclient.ReadEach(ctx, services, func(ctx context.Context, r store.Records) ([]*Process, error) {
		return b.read(ctx, r, only[r.Service.Name])
	})
	return b, err
}

// read returns the named processes of a service, or else all.
func (b *Batch) read(ctx context.Context, r store.Records, only []string) ([]*Process, error) {
	stack, err := status.Stack(ctx, b.live, r)
	if err != nil {
		return nil, err
	}
	if r.Spec == nil {
		return nil, BlockedError{r.Service.Name, obstacle(r.Status, stack, live.Service{})}
	}
	var processes []*Process
	for _, name := range r.Spec.ProcessNames() {
		if only != nil && !slices.Contains(only, name) {
			continue
		}
		p := &Process{Service: r.Service.Name, Name: name, Spec: r.Spec.Of(name), stack: stack.Of(name)}
		p.before, err = b.live.Service(ctx, p.stack, p.Spec)
		if err != nil {
			return nil, err
		}
		if why := obstacle(r.Status, stack, p.before); why != "" {
			return nil, BlockedError{p.Label(), why}
		}
		processes = append(processes, p)
	}
	return processes, nil
}

// obstacle says why an ECS service cannot be restarted now, or "".
func obstacle(status record.Status, stack live.Stack, service live.Service) string {
	switch {
	case status.Active.Exists(), status.Next.Exists() && !stack.Stuck():
		return "a release is under way, and replaces the tasks itself"
	case stack.Busy():
		return "the stack " + stack.Name + " is in " + stack.Status
	case service.ARN == "":
		return "nothing runs before the first release"
	}
	return ""
}

// Processes returns those of all the services.
func (b *Batch) Processes() []*Process { return slices.Concat(b.byService...) }

// Start restarts each process in turn, until one fails. It returns the labels of those that have begun.
func (b *Batch) Start(ctx context.Context) (begun []string, err error) {
	for _, p := range b.Processes() {
		p.Restart, err = start(ctx, b.aws, p.Spec, p.before)
		if err != nil {
			return begun, err
		}
		p.State = record.RollingOut
		begun = append(begun, p.Label())
	}
	return begun, nil
}

// Look judges the restarts that had not ended. It reports on those that go on, and returns their labels.
func (b *Batch) Look(ctx context.Context, now func() time.Time, say func(topic, line string)) (open []string, err error) {
	for _, p := range b.Processes() {
		if p.State.Final() {
			continue
		}
		service, err := b.live.Service(ctx, p.stack, p.Spec)
		if err != nil {
			return nil, err
		}
		if err := b.live.ReadTasks(ctx, &service, p.stack, p.Spec); err != nil {
			return nil, err
		}
		p.Verdict = p.Judge(now(), p.Spec, service)
		if !p.State.Final() {
			say(p.Label(), p.Summary())
			open = append(open, p.Label())
		}
	}
	return open, nil
}
