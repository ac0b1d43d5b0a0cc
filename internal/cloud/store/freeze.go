package store

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/model/record"
)

// A Freeze is the latest version of a freeze parameter. The zero value is one that was never written.
type Freeze struct {
	record.Freeze
	At      time.Time
	Version int64
}

func freezeOf(p Parameter) Freeze {
	freeze, err := record.Decode[record.Freeze](p.Value)
	if err != nil && p.Version != 0 { // written by hand: whoever did that meant to stop releases
		freeze = record.Freeze{Frozen: true, Reason: p.Value}
	}
	return Freeze{freeze, p.ID().RequestedAt, p.Version}
}

// SetFreeze writes the freeze parameter of a service or an environment, and returns its version.
func (s *Store) SetFreeze(ctx context.Context, name string, freeze record.Freeze) (int64, error) {
	return s.put(ctx, &ssm.PutParameterInput{
		Name: &name, Value: aws.String(freeze.Encode()),
		Description: aws.String("Written by holdfast freeze and holdfast unfreeze."),
	})
}

// Freeze returns the freeze in force, or the zero Freeze.
func (r Records) Freeze() Freeze {
	for _, f := range []Freeze{r.OwnFreeze, r.EnvironmentFreeze} {
		if f.Frozen {
			return f
		}
	}
	return Freeze{}
}

// FreezeChanged returns the time of the latest freeze or unfreeze.
func (r Records) FreezeChanged() time.Time {
	if r.OwnFreeze.At.After(r.EnvironmentFreeze.At) {
		return r.OwnFreeze.At
	}
	return r.EnvironmentFreeze.At
}

// FreezeAcknowledged reports whether the controller has seen the latest freeze or
// unfreeze. From then on it commits to no release without obeying it.
func (r Records) FreezeAcknowledged() bool { return !r.FreezeChanged().After(r.Status.FreezeSeen) }
