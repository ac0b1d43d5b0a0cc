package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/model/record"
)

// scaleAt returns the held counts as of one version. If its writer had missed an earlier version, its
// changes are laid over the version before it, as far back as the oldest that SSM has kept.
func (s *Store) scaleAt(ctx context.Context, service record.Service, p Parameter, oldest int64) (record.Scale, error) {
	if p.Version == 0 {
		return record.Scale{}, nil
	}
	scale := decodeScale(p.Value)
	if scale.Revision != 0 && scale.Revision != p.Version && p.Version > oldest {
		before, err := s.Version(ctx, service.Parameter(record.ScaleRecord), p.Version-1)
		if err != nil {
			return scale, err
		}
		if before.Version == 0 {
			return scale, fmt.Errorf("version %d of the held counts cannot be read yet: %w", p.Version-1, ErrStale)
		}
		earlier, err := s.scaleAt(ctx, service, before, oldest)
		if err != nil {
			return scale, err
		}
		scale = earlier.With(scale.Changes()...)
	}
	scale.Revision, scale.Written = p.Version, p.ID().RequestedAt
	return scale, nil
}

// decodeScale passes over what cannot be a held count, as in a record that was written by hand.
func decodeScale(value string) record.Scale {
	scale, _ := record.Decode[record.Scale](value)
	scale.Counts = slices.DeleteFunc(scale.Counts, func(h record.HeldCount) bool {
		return h.Min < 0 || h.Max < h.Min || h.Max > record.MostTasks
	})
	return scale
}

// SetScale writes the counts that are held for a service's processes, and returns the version.
func (s *Store) SetScale(ctx context.Context, service record.Service, scale record.Scale) (int64, error) {
	return s.put(ctx, &ssm.PutParameterInput{
		Name: aws.String(service.Parameter(record.ScaleRecord)), Value: aws.String(scale.Encode()),
		Description: aws.String("Written by holdfast scale."),
	})
}
