package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/model/record"
)

// Parameter Store has no compare-and-swap, and a read may miss the latest write.
// But it numbers versions without gaps, and that is enough to build one: a status
// carries the version that its writer expected it to get. If it got another, it was
// decided on an outdated status. It is then void: its writer goes no further, and
// readers step back to the version before it.

// ErrStale means that a status was decided on an outdated one. Read, and decide again.
var ErrStale = errors.New("the status has changed since it was read")

// keptVersions is how many versions of a parameter SSM keeps.
const keptVersions = 100

// Swap stores a status in place of the one with the same Revision, and returns it with the new one.
func (s *Store) Swap(ctx context.Context, service record.Service, status record.Status) (record.Status, error) {
	status.Revision++
	version, err := s.put(ctx, &ssm.PutParameterInput{
		Name: aws.String(service.Parameter(record.StatusRecord)), Value: aws.String(status.Encode()),
		Description: aws.String("Written by the Holdfast controller: the state of the latest release."),
	})
	if err == nil && version != status.Revision {
		err = ErrStale
	}
	return status, err
}

// ValidStatus decodes a version of the status parameter, unless it is void.
func ValidStatus(p Parameter) (record.Status, bool) {
	status, err := record.Decode[record.Status](p.Value)
	return status, err == nil && status.Revision == p.Version
}

func (s *Store) validStatus(ctx context.Context, service record.Service, latest Parameter) (status record.Status, void bool, err error) {
	p := latest
	for version := latest.Version; version > max(latest.Version-keptVersions, 0); version-- {
		if version != latest.Version {
			if p, err = s.Version(ctx, service.Parameter(record.StatusRecord), version); err != nil {
				return status, false, err
			}
		}
		if p.Version == 0 {
			return status, false, fmt.Errorf("version %d of the status cannot be read yet: %w", version, ErrStale)
		}
		if status, ok := ValidStatus(p); ok {
			status.Revision = latest.Version
			return status, version != latest.Version, nil
		}
	}
	return record.Status{Revision: latest.Version}, latest.Version > 0, nil
}
