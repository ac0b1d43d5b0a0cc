package prune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
)

// A Reading says what became of one environment in one account and region.
type Reading struct {
	Name    string `json:"name"`
	Account string `json:"account,omitempty"`
	Region  string `json:"region"`
	// Read is false if it could not be read, and the caller has said that it is not deployed.
	Read     bool `json:"read"`
	Deployed bool `json:"deployed"`
	// Recorded is set if the registry has a record of it. Leftovers are the
	// parameters of those records that the registry stack has let go of.
	Recorded  bool     `json:"recorded"`
	Leftovers []string `json:"-"`
}

func (r Reading) String() string {
	return fmt.Sprintf("%s, in %s of account %s", r.Name, r.Region, cmp.Or(r.Account, "unknown"))
}

// Unread holds an error for each environment that could not be read.
type Unread []error

func (u Unread) Error() string   { return errors.Join(u...).Error() }
func (u Unread) Unwrap() []error { return u }

// survey reads every service of every environment.
func (p Pruner) survey(ctx context.Context, records []placeRecord) (services []Service, readings []Reading, err error) {
	sites := p.sites(ctx, records)
	places := map[string]int{}
	var names []string
	for _, s := range sites {
		places[s.Name]++
		names = append(names, s.Name)
	}
	type outcome struct {
		services []Service
		err      error
	}
	outcomes, _ := awsclient.ReadEach(ctx, sites, func(ctx context.Context, s *site) (outcome, error) {
		services, err := s.read(ctx, p.App, p.Now)
		return outcome{services, err}, nil // so that one failure does not hide another
	})
	var unread Unread
	for i, s := range sites {
		reading, err := s.reading(), outcomes[i].err
		reading.Read = err == nil
		readings, services = append(readings, reading), append(services, outcomes[i].services...)
		if err == nil {
			continue
		}
		// Of an environment that has moved, only the place that it left can be meant.
		excusable := s.showsNothing(err) && (!s.inConfig || places[s.Name] == 1)
		switch said := slices.Contains(p.NotDeployed, s.Name); {
		case said && excusable:
			continue
		case said && s.deployed:
			err = errors.Join(err, fmt.Errorf("--not-deployed %s does not apply, since it is deployed there", s.Name))
		case excusable:
			err = errors.Join(err, fmt.Errorf("only if nothing of it runs there, pass --not-deployed %s", s.Name))
		}
		unread = append(unread, fmt.Errorf("the environment %s: %w", reading, err))
	}
	for _, name := range p.NotDeployed {
		if places[name] == 0 {
			return nil, nil, fmt.Errorf("--not-deployed: neither holdfast.yaml nor the registry has an environment %q; use one of %s",
				name, strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", "))
		}
	}
	if unread != nil {
		return nil, nil, unread
	}
	return services, readings, checkRecorded(sites, readings)
}

// checkRecorded fails if an environment is deployed where only this config leads. A prune with
// another would miss it. One that shares its account and region with a recorded one is always found.
func checkRecorded(sites []*site, readings []Reading) error {
	var hidden []string
	for i, r := range readings {
		leadsThere := func(other Reading) bool {
			return other.Recorded && other.Account == r.Account && other.Region == r.Region
		}
		if r.Deployed && !sites[i].stray && !slices.ContainsFunc(readings, leadsThere) {
			hidden = append(hidden, r.String())
		}
	}
	if hidden == nil {
		return nil
	}
	return fmt.Errorf("the registry does not record %s, so a prune with another holdfast.yaml could delete what runs there; "+
		"with this one, run: npx cdk deploy registry", strings.Join(hidden, ", or "))
}

// showsNothing reports whether a failure to read could be that of an environment that is not there. An outage could not.
func (s *site) showsNothing(err error) bool {
	return !s.deployed && (s.Unreachable != nil || errors.Is(err, errNotFound) || awsclient.Denied(err))
}

func (s *site) reading() Reading {
	reading := Reading{Name: s.Name, Account: s.Account, Region: s.AWS.Region, Deployed: s.deployed, Recorded: s.records != nil}
	for _, r := range s.records {
		if !r.inStack {
			reading.Leftovers = append(reading.Leftovers, r.parameter)
		}
	}
	return reading
}
