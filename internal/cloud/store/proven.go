package store

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/model/record"
)

// SetProven writes the record of the proven images.
func (s *Store) SetProven(ctx context.Context, service record.Service, proven record.Proven) error {
	_, err := s.put(ctx, &ssm.PutParameterInput{
		Name: aws.String(service.Parameter(record.ProvenRecord)), Value: aws.String(proven.Encode()),
		Description: aws.String("Written by the Holdfast controller: the last images that it has seen work."),
	})
	return err
}

// Past returns every finished release that the records know of, oldest first: the history,
// the proven ones that it has lost, and any that has only just ended.
func (s *Store) Past(ctx context.Context, r Records) ([]record.Release, error) {
	history, err := s.History(ctx, r.Service)
	for _, latest := range []record.Release{r.LastEnded, r.Status.Ended} {
		if latest.Exists() && !slices.ContainsFunc(history, func(h record.Release) bool { return h.Is(latest.ID) }) {
			history = append(history, latest)
		}
	}
	return r.Proven.Merge(history), err
}
