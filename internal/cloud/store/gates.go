package store

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/model/record"
)

// Gates reads a service's gates parameter. Its Version is 0 if there is none.
func (s *Store) Gates(ctx context.Context, service record.Service) (Parameter, error) {
	name := service.Parameter(record.GatesRecord)
	found, err := s.Get(ctx, name)
	return found[name], err
}

// SetGates writes it.
func (s *Store) SetGates(ctx context.Context, service record.Service, value string) error {
	_, err := s.put(ctx, gatesInput(service, value))
	return err
}

// SeedGates turns the gates off, unless the parameter exists.
func (s *Store) SeedGates(ctx context.Context, service record.Service) error {
	if gates, err := s.Gates(ctx, service); err != nil || gates.Version != 0 { // a read is cheaper than a write that fails
		return err
	}
	_, err := s.putIfAbsent(ctx, gatesInput(service, record.GatesOff))
	return err
}

func gatesInput(service record.Service, value string) *ssm.PutParameterInput {
	return &ssm.PutParameterInput{
		Name: aws.String(service.Parameter(record.GatesRecord)), Value: &value,
		AllowedPattern: aws.String("^(" + record.GatesOn + "|" + record.GatesOff + ")$"),
		Description:    aws.String("Written by the Holdfast controller, read by the service's stack. While it is on, an update waits for the controller."),
	}
}
