package store

import (
	"context"
	"maps"
	"regexp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssm"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/model/record"
)

// Records are a service's parameters.
type Records struct {
	Service           record.Service
	Desired, Admitted Parameter
	// Status is the latest that is not void. Its Revision is the parameter's latest version.
	Status record.Status
	// StatusVoid is set if a later, void version hides Status from plain readers.
	StatusVoid bool
	LastEnded  record.Release // the latest version of the history
	Proven     record.Proven  // its Format is 0 if there is none
	Scale      record.Scale
	Spec       *record.Spec  // nil while the service has no stack
	Roster     record.Roster // its Format is 0 if the environment has none

	OwnFreeze, EnvironmentFreeze Freeze
}

// Listed reports whether the service is in the app.
func (r Records) Listed() bool { return r.Roster.Has(r.Service.Name) }

// Copy says whose copy the service is, or is zero for one of the environment's own. The stack has the last word.
func (r Records) Copy() record.Copy {
	if r.Spec != nil {
		return r.Spec.Copy
	}
	return r.Roster.Previews.Copy(r.Service.Name)
}

// Read returns a service's records, in one call.
func (s *Store) Read(ctx context.Context, service record.Service) (Records, error) {
	found, err := s.Get(ctx, recordNames(service)...)
	if err != nil {
		return Records{}, err
	}
	return s.records(ctx, service, found)
}

// ReadAll returns each service's records, in the same order. It takes four calls for five services.
func (s *Store) ReadAll(ctx context.Context, services []record.Service) ([]Records, error) {
	batches, err := awsclient.ReadEach(ctx, slices.Collect(slices.Chunk(recordNames(services...), mostPerCall)),
		func(ctx context.Context, names []string) (map[string]Parameter, error) { return s.Get(ctx, names...) })
	if err != nil {
		return nil, err
	}
	found := map[string]Parameter{}
	for _, batch := range batches {
		maps.Copy(found, batch)
	}
	return awsclient.ReadEach(ctx, services, func(ctx context.Context, service record.Service) (Records, error) {
		return s.records(ctx, service, found)
	})
}

// recordNames puts first the five parameters of each service that a release moves. A call takes ten, so none parts them.
func recordNames(services ...record.Service) []string {
	var moving, others []string
	for _, service := range services {
		name := service.Parameter
		moving = append(moving, name(record.DesiredImage), name(record.AdmittedImage), name(record.StatusRecord),
			name(record.HistoryRecord), name(record.ProvenRecord))
		others = append(others, name(record.SpecRecord), name(record.FreezeRecord), name(record.ScaleRecord))
		if env := service.Environment; !slices.Contains(others, env.Roster()) {
			others = append(others, env.Roster(), env.Freeze())
		}
	}
	return append(moving, others...)
}

// records decodes a service's share of the parameters that were found.
func (s *Store) records(ctx context.Context, service record.Service, found map[string]Parameter) (_ Records, err error) {
	name := service.Parameter
	r := Records{Service: service, Desired: found[name(record.DesiredImage)], Admitted: found[name(record.AdmittedImage)]}
	// A record that cannot be decoded counts as absent, which the callers report or mend.
	if spec, err := record.Decode[record.Spec](found[name(record.SpecRecord)].Value); err == nil {
		r.Spec = &spec
	}
	r.LastEnded, _ = record.Decode[record.Release](found[name(record.HistoryRecord)].Value)
	r.Proven, _ = record.Decode[record.Proven](found[name(record.ProvenRecord)].Value)
	scale := found[name(record.ScaleRecord)]
	if r.Scale, err = s.scaleAt(ctx, service, scale, max(scale.Version-keptVersions+1, 1)); err != nil {
		return r, err
	}
	r.Roster, _ = record.Decode[record.Roster](found[service.Environment.Roster()].Value)
	r.OwnFreeze, r.EnvironmentFreeze = freezeOf(found[name(record.FreezeRecord)]), freezeOf(found[service.Environment.Freeze()])
	r.Status, r.StatusVoid, err = s.validStatus(ctx, service, found[name(record.StatusRecord)])
	if r.Copy().Exists() && !r.Status.Exists() && !r.Desired.ID().After(r.Status.Checked) {
		r.Desired.Value = "" // it is the last request of a preview that has been closed
	}
	return r, err
}

// Roster reads an environment's roster. Its Format is 0 if there is none.
func (s *Store) Roster(ctx context.Context, env record.Environment) (record.Roster, error) {
	found, err := s.Get(ctx, env.Roster())
	roster, _ := record.Decode[record.Roster](found[env.Roster()].Value)
	return roster, err
}

// digestsOnly keeps a slip of the hand from writing "none", which would make the next
// deploy delete the service. Parameter Store applies it to later writes too.
var digestsOnly = regexp.MustCompile(`^[^\s@]+@sha256:[0-9a-f]{64}( [\w-]+=sha256:[0-9a-f]{64})*$`)

func admittedInput(service record.Service, image string) *ssm.PutParameterInput {
	pattern := digestsOnly.String()
	if !digestsOnly.MatchString(image) { // none, or a tag from before the controller took over
		pattern = `^\S.*$`
	}
	// The pattern catches mistakes, and not attackers, since a writer can replace it.
	return &ssm.PutParameterInput{
		Name: aws.String(service.Parameter(record.AdmittedImage)), Value: &image, AllowedPattern: &pattern,
		Description: aws.String("Written by the Holdfast controller, read by the service's stack. To release an image, write desired-image instead."),
	}
}

// Admit writes admitted-image.
func (s *Store) Admit(ctx context.Context, service record.Service, image string) error {
	_, err := s.put(ctx, admittedInput(service, image))
	return err
}

// AdmitIfAbsent writes admitted-image unless it exists.
func (s *Store) AdmitIfAbsent(ctx context.Context, service record.Service, image string) error {
	_, err := s.putIfAbsent(ctx, admittedInput(service, image))
	return err
}

// putIfAbsent is SSM's one conditional write. It reports whether the parameter was absent.
func (s *Store) putIfAbsent(ctx context.Context, in *ssm.PutParameterInput) (first bool, err error) {
	in.Overwrite = aws.Bool(false)
	if _, err = s.put(ctx, in); awsclient.Is(err, "ParameterAlreadyExists") {
		return false, nil
	}
	return err == nil, err
}

// Requests returns the requests after the given one, oldest first.
func (s *Store) Requests(ctx context.Context, service record.Service, after record.ID) ([]Parameter, error) {
	all, err := s.versions(ctx, service.Parameter(record.DesiredImage))
	return slices.DeleteFunc(all, func(p Parameter) bool { return !p.ID().After(after) }), err
}
