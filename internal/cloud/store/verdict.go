package store

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/model/record"
)

// VerdictOf decodes a set's verdict. One that cannot be read keeps any other from being written, so it counts as a failure.
func VerdictOf(p Parameter) record.Verdict {
	if p.Version == 0 {
		return record.Verdict{}
	}
	verdict, _ := record.Decode[record.Verdict](p.Value)
	if !verdict.Exists() {
		verdict = record.Verdict{State: record.Failed, Reason: "someone has overwritten its verdict"}
	}
	verdict.Written = p.Modified
	return verdict
}

// Decide writes the verdict on a set, unless it has one. It reports whether it did.
func (s *Store) Decide(ctx context.Context, env record.Environment, key string, verdict record.Verdict) (first bool, err error) {
	return s.putIfAbsent(ctx, &ssm.PutParameterInput{
		Name: aws.String(env.Verdict(key)), Value: aws.String(verdict.Encode()),
		Description: aws.String("Written once by the Holdfast controller, which deletes it when no member of the set needs it."),
	})
}

// DeleteVerdicts removes those on the sets with some keys.
func (s *Store) DeleteVerdicts(ctx context.Context, env record.Environment, keys []string) error {
	for batch := range slices.Chunk(keys, mostPerCall) {
		in := &ssm.DeleteParametersInput{}
		for _, key := range batch {
			in.Names = append(in.Names, env.Verdict(key))
		}
		if _, err := s.ssm.DeleteParameters(ctx, in); err != nil {
			return err
		}
	}
	return nil
}

// Verdict reads the one on a set. It does not exist while the set is undecided.
func (s *Store) Verdict(ctx context.Context, env record.Environment, key string) (record.Verdict, error) {
	found, err := s.Get(ctx, env.Verdict(key))
	return VerdictOf(found[env.Verdict(key)]), err
}

// A Member is what the others in a set read of one of its services.
type Member struct {
	Service record.Service
	Status  record.Status
	After   []string // the services that it is released after
}

// Set reads the verdict on a set, and its members' records. It takes a call for every ten services.
func (s *Store) Set(ctx context.Context, env record.Environment, set record.Set) (record.Verdict, []Member, error) {
	var names, specs []string
	for _, name := range set.Members() {
		names = append(names, env.Service(name).Parameter(record.StatusRecord))
	}
	// The verdict comes last, so that it is no older than any status that obeys it.
	found, err := s.Get(ctx, append(names, env.Verdict(set.Key))...)
	if err != nil {
		return record.Verdict{}, nil, err
	}
	var members []Member
	for i, name := range set.Members() {
		m := Member{Service: env.Service(name)}
		if m.Status, _, err = s.validStatus(ctx, m.Service, found[names[i]]); err != nil {
			return record.Verdict{}, nil, err
		}
		if members = append(members, m); m.Status.Follows {
			specs = append(specs, m.Service.Parameter(record.SpecRecord))
		}
	}
	ordered, err := s.Get(ctx, specs...)
	for i, m := range members {
		spec, _ := record.Decode[record.Spec](ordered[m.Service.Parameter(record.SpecRecord)].Value)
		members[i].After = spec.ReleaseAfter
	}
	return VerdictOf(found[env.Verdict(set.Key)]), members, err
}
