package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/cloud/once"
	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/text/term"
)

// A scope is the environment that a verb works in: the flags that choose it and,
// once it is open, the way to its account.
type scope struct {
	*Process
	env             record.Environment
	profile, region string
	json            bool

	verb    string
	appFlag string
	home    home
	aws     aws.Config
	store   *store.Store
	live    *live.Reader
}

const (
	envUsage       = "the `name` of the environment"
	containerUsage = "the container's `name` (default: the one that runs the released image)"
)

// bind adds the flags of a verb that works in one environment and prints data.
func (s *scope) bind(p *Process, cmd *cobra.Command) {
	s.bindAs(p, cmd, "env", envUsage)
	s.bindJSON(cmd)
}

// bindAs adds the flags that choose an environment, whose own flag has the given name.
func (s *scope) bindAs(p *Process, cmd *cobra.Command, envFlag, usage string) {
	s.bindOptional(p, cmd, envFlag, usage)
	require(cmd, envFlag)
}

// bindOptional is bindAs for a verb that also works with no environment named.
func (s *scope) bindOptional(p *Process, cmd *cobra.Command, envFlag, usage string) {
	s.Process, s.verb = p, cmd.Name()
	flags := cmd.Flags()
	flags.StringVar(&s.env.Name, envFlag, "", usage)
	flags.StringVar(&s.appFlag, "app", "", "the `name` of the app (default: HOLDFAST_APP, or the app in ./holdfast.yaml)")
	flags.StringVar(&s.profile, "profile", "", "the `name` of an AWS profile (default: AWS_PROFILE, or the environment's in ./holdfast.yaml)")
	flags.StringVar(&s.region, "region", "", "the environment's AWS `region` (default: as in ./holdfast.yaml, or AWS_REGION, or the profile's)")
	cmd.ValidArgsFunction = s.completeService
	s.completeFlag(cmd, envFlag, s.completeEnvironment)
}

func (s *scope) bindJSON(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.json, "json", false, "print the result as JSON")
}

// open settles the app's name and finds credentials.
func (s *scope) open(ctx context.Context) (err error) {
	s.env.App = cmp.Or(s.env.App, s.appFlag, s.Getenv(record.EnvApp))
	if s.env.App == "" {
		if s.env.App, err = appInConfig(); err != nil {
			return err
		}
	}
	if err := s.connect(ctx, s.locate()); err != nil {
		return err
	}
	return s.refuseOtherAccount(ctx)
}

// connect finds credentials for a place. It makes no call, unless the profile needs MFA.
func (s *scope) connect(ctx context.Context, at home) error {
	if err := record.CheckName(s.env.App); err != nil {
		return cannot("the app: %w", err)
	}
	if err := record.CheckName(s.env.Name); err != nil {
		return cannot("the environment: %w", err)
	}
	s.home = at
	cfg, err := s.load(ctx, at)
	if err != nil {
		return err
	}
	if cfg.Region == "" {
		return cannot("no AWS region is set for %s", s.env.Name).then("Pass --region, or set AWS_REGION.")
	}
	s.use(once.Config(cfg))
	return nil
}

// load is LoadAWS, with errors that say what to do.
func (s *scope) load(ctx context.Context, at home) (aws.Config, error) {
	cfg, err := s.LoadAWS(ctx, at.profile, at.region)
	switch _, noSession := errors.AsType[awsclient.MFAError](err); {
	case err == nil:
		return cfg, nil
	case noSession || ctx.Err() != nil:
		return cfg, cannot("%w", cmp.Or(context.Cause(ctx), err))
	case at.profile != s.profile:
		return cfg, cannot("reading the AWS profile %s, which %s names: %w", at.profile, configFile, err).
			then("Set it up, or choose another with --profile or AWS_PROFILE.")
	}
	return cfg, cannot("reading the AWS configuration: %w", err)
}

func (s *scope) use(cfg aws.Config) { s.aws, s.store, s.live = cfg, store.New(cfg), live.New(cfg) }

// find opens the scope and reads the named services, each once. All must exist.
func (s *scope) find(ctx context.Context, names ...string) ([]store.Records, error) {
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	return s.read(ctx, names, exists)
}

// findAll opens the scope and reads every service that is in the app or has parameters, but for the copies in free slots.
func (s *scope) findAll(ctx context.Context) ([]store.Records, error) {
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	c, err := s.takeCensus(ctx)
	if err != nil {
		return nil, err
	}
	return s.readCensus(ctx, c)
}

// findTraces is find for verbs that also speak of a service of which only parameters are left.
func (s *scope) findTraces(ctx context.Context, names []string) ([]store.Records, error) {
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	return s.read(ctx, names, leftTraces)
}

func leftTraces(r store.Records) bool {
	return exists(r) || r.Desired.Version+r.Admitted.Version+r.Status.Revision+r.OwnFreeze.Version > 0 || r.LastEnded.Exists()
}

func exists(r store.Records) bool { return r.Spec != nil || r.Listed() }

// read returns the records of the named services, all of which must be known, and new enough for the verb.
func (s *scope) read(ctx context.Context, names []string, known func(store.Records) bool) ([]store.Records, error) {
	var distinct []record.Service
	for _, name := range names {
		if err := record.CheckName(name); err != nil {
			return nil, s.unknown(ctx, name, record.Roster{}, cannot("the service: %w", err))
		}
		if service := s.env.Service(name); !slices.Contains(distinct, service) {
			distinct = append(distinct, service)
		}
	}
	all, err := s.store.ReadAll(ctx, distinct)
	if err != nil {
		return nil, s.deniedOrUnknown(ctx, err)
	}
	for _, r := range all {
		if !known(r) {
			return nil, s.unknown(ctx, r.Service.Name, r.Roster, nil)
		}
		if err := r.Service.Environment.CheckLevel(s.verb, r.Roster, r.Spec); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// commands writes command lines for the same environment, account and region.
func (s *scope) commands() term.Commands {
	return term.Commands{
		HoldfastFlags: slices.Concat([]string{"--env", s.env.Name}, given("--app", s.appFlag), given("--region", s.region), given("--profile", s.profile)),
		AWSFlags:      append(given("--region", s.aws.Region), given("--profile", s.home.profile)...),
	}
}

// command returns a holdfast command line for the same environment, ready to paste.
func (s *scope) command(words ...string) string { return s.commands().Holdfast(words...) }

// seeStatus is the next step after a verb that has left some services in a state which it cannot tell.
func (s *scope) seeStatus(labels ...string) string {
	return "To see the current state, run: " + s.command(append([]string{"status"}, labels...)...)
}

// given returns a flag and its value, or nothing if the value is empty.
func given(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag, value}
}
