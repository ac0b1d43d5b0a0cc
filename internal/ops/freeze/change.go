package freeze

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/once"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Change is a freeze or an unfreeze. They write the same record.
type Change struct {
	record.Freeze
	Environment record.Environment
	// Whole is set to write the environment's record, and not each service's own.
	Whole bool
	// Services are those that it affects.
	Services []store.Records
	// Changed names the services whose own record has been written.
	Changed []string

	store   *store.Store
	awaited []store.Records
}

// Write stores the record in the caller's name. It puts it in Services too, since a read might not show it yet.
func (c *Change) Write(ctx context.Context, cfg aws.Config, now func() time.Time, sleep once.Sleep) error {
	caller, err := awsclient.Caller(ctx, cfg)
	if err != nil {
		return err
	}
	c.By, c.store = caller.ARN, store.New(cfg)
	var version int64
	if c.Whole {
		if version, err = c.put(ctx, sleep, c.Environment.Freeze()); err != nil {
			return err
		}
	}
	for i, r := range c.Services {
		if !c.Whole {
			if version, err = c.put(ctx, sleep, r.Service.Parameter(record.FreezeRecord)); err != nil {
				return err
			}
			c.Changed = append(c.Changed, r.Service.Name)
		}
		*c.written(&c.Services[i]) = store.Freeze{Freeze: c.Freeze, At: now().UTC().Truncate(time.Second), Version: version}
	}
	c.awaited = c.Services
	return nil
}

// put writes one parameter. If the answer is lost, a latest version that says the same does as well.
func (c *Change) put(ctx context.Context, sleep once.Sleep, name string) (int64, error) {
	write := func(ctx context.Context) (int64, error) { return c.store.SetFreeze(ctx, name, c.Freeze) }
	return once.Put(ctx, sleep, write, func(ctx context.Context) (int64, error) {
		found, err := c.store.Get(ctx, name)
		if found[name].Value != c.Encode() {
			return 0, err
		}
		return found[name].Version, nil
	})
}

// written returns the part of a service's records that the change writes.
func (c *Change) written(r *store.Records) *store.Freeze {
	if c.Whole {
		return &r.EnvironmentFreeze
	}
	return &r.OwnFreeze
}

// States says where the write leaves each service.
func (c *Change) States() []State {
	states := []State{}
	for _, r := range c.Services {
		states = append(states, State{r.Service.Name, r.Freeze().Frozen, Of(r)})
	}
	return states
}
