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

// SetPause takes a pause, renews it or, with no lease, lets it go.
func (s *Store) SetPause(ctx context.Context, env record.Environment, pause record.Pause) error {
	_, err := s.put(ctx, &ssm.PutParameterInput{
		Name: aws.String(env.Pause(pause.ID)), Value: aws.String(pause.Encode()),
		Description: aws.String("Written by holdfast deploy. The controller deletes it some time after it has ended."),
	})
	return err
}

// Pause reads one pause by its name, which needs no right to read by path. One that is gone or unreadable covers nothing.
func (s *Store) Pause(ctx context.Context, env record.Environment, id string) (record.Pause, error) {
	found, err := s.Get(ctx, env.Pause(id))
	p := found[env.Pause(id)]
	pause, fault := record.Decode[record.Pause](p.Value)
	if fault != nil {
		return record.Pause{}, err
	}
	pause.Written = p.Modified
	return pause, err
}

// Paused reports whether any of the pauses that a service's status lists is still in force.
// A controller that is down leaves one in the list after it has run out.
func (s *Store) Paused(ctx context.Context, service record.Service, listed record.PausesSeen, now time.Time) (bool, error) {
	for _, seen := range listed {
		pause, err := s.Pause(ctx, service.Environment, seen.ID)
		if err != nil || pause.Covers(service.Name, now) {
			return err == nil, err
		}
	}
	return false, nil
}

// Pauses returns an environment's pauses, also those that have ended, by the time of their last write.
func (s *Store) Pauses(ctx context.Context, env record.Environment) ([]record.Pause, error) {
	found, err := s.below(ctx, env.Pauses())
	var pauses []record.Pause
	for name, p := range found {
		if pause, err := record.Decode[record.Pause](p.Value); err == nil && record.IsPauseID(pause.ID) && name == env.Pause(pause.ID) {
			pause.Written = p.Modified
			pauses = append(pauses, pause)
		}
	}
	slices.SortFunc(pauses, func(a, b record.Pause) int { return cmp.Or(a.Written.Compare(b.Written), cmp.Compare(a.ID, b.ID)) })
	return pauses, err
}

// DeletePause removes the parameter of a pause that has ended.
func (s *Store) DeletePause(ctx context.Context, env record.Environment, id string) error {
	_, err := s.ssm.DeleteParameters(ctx, &ssm.DeleteParametersInput{Names: []string{env.Pause(id)}})
	return err
}
