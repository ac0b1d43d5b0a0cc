package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/model/record"
)

// SetHold takes a hold, renews it or, with no lease, lets it go.
func (s *Store) SetHold(ctx context.Context, env record.Environment, hold record.Hold) error {
	_, err := s.put(ctx, &ssm.PutParameterInput{
		Name: aws.String(env.Hold(hold.ID)), Value: aws.String(hold.Encode()),
		Description: aws.String("Written by holdfast deploy. The controller deletes it some time after it has ended."),
	})
	return err
}

// Hold reads one hold by its name, which needs no right to read by path. One that is gone or unreadable covers nothing.
func (s *Store) Hold(ctx context.Context, env record.Environment, id string) (record.Hold, error) {
	found, err := s.Get(ctx, env.Hold(id))
	p := found[env.Hold(id)]
	hold, fault := record.Decode[record.Hold](p.Value)
	if fault != nil {
		return record.Hold{}, err
	}
	hold.Written = p.Modified
	return hold, err
}

// Held reports whether any of the holds that a service's status lists is still in force.
// A controller that is down leaves one in the list after it has run out.
func (s *Store) Held(ctx context.Context, service record.Service, listed []record.HoldSeen, now time.Time) (bool, error) {
	for _, seen := range listed {
		hold, err := s.Hold(ctx, service.Environment, seen.ID)
		if err != nil || hold.Covers(service.Name, now) {
			return err == nil, err
		}
	}
	return false, nil
}

// Holds returns an environment's holds, also those that have ended, by the time of their last write.
func (s *Store) Holds(ctx context.Context, env record.Environment) ([]record.Hold, error) {
	found, err := s.below(ctx, env.Holds())
	var holds []record.Hold
	for name, p := range found {
		if hold, err := record.Decode[record.Hold](p.Value); err == nil && record.IsHoldID(hold.ID) && name == env.Hold(hold.ID) {
			hold.Written = p.Modified
			holds = append(holds, hold)
		}
	}
	slices.SortFunc(holds, func(a, b record.Hold) int { return cmp.Or(a.Written.Compare(b.Written), cmp.Compare(a.ID, b.ID)) })
	return holds, err
}

// DeleteHold removes the parameter of a hold that has ended.
func (s *Store) DeleteHold(ctx context.Context, env record.Environment, id string) error {
	_, err := s.ssm.DeleteParameters(ctx, &ssm.DeleteParametersInput{Names: []string{env.Hold(id)}})
	return err
}
