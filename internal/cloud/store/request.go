package store

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/model/record"
)

// Request writes desired-image, and returns the version that is the release's id.
func (s *Store) Request(ctx context.Context, service record.Service, r record.Request) (int64, error) {
	return s.put(ctx, &ssm.PutParameterInput{Name: aws.String(service.Parameter(record.DesiredImage)), Value: aws.String(r.Encode())})
}
