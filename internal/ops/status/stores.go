package status

import (
	"cmp"
	"context"
	"slices"

	"github.com/holdfast/holdfast/internal/cloud/awsclient"
	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/model/record"
)

// A Store is what status says of a database, a cache, a queue or a bucket.
type Store struct {
	Name  string `json:"store"`
	Kind  string `json:"kind,omitempty"`
	ID    string `json:"id,omitempty"`
	Stack string `json:"stack"`
	// StackStatus and Unknown are both empty for a store that is not deployed.
	//manual:publish
	StackStatus string `json:"stackStatus,omitempty"`
	// Busy is set while an operation is under way in its stack.
	Busy      bool   `json:"busy,omitempty"`
	Attention string `json:"attention,omitempty"`
	// Unknown says what could not be read for want of a right.
	Unknown string `json:"unknown,omitempty"`

	found live.Store
}

// A StoreUse is a store that a service's task definitions name.
type StoreUse struct {
	Store
	Variables []string `json:"variables"`
	// Restart is the command that replaces the tasks which started before the store's secret got its value, if any run.
	Restart string `json:"restart,omitempty"`
}

// A user is a process of a service, with what the task definition in its stack mentions.
type user struct {
	service  *Service
	process  Process
	mentions record.Mentions
}

// addStores finds the environment's stores, and tells each service which of them it uses.
func (v Reader) addStores(ctx context.Context, report *Report) error {
	names, err := v.Live.StoreNames(ctx, v.Environment)
	if awsclient.Denied(err) {
		report.Unlisted = awsclient.Action(err)
	} else if err != nil {
		return err
	}
	if names = append(names, v.Configured...); len(names) == 0 && report.Unlisted == "" {
		return nil
	}
	users, err := v.readUsers(ctx, report.Services, true)
	if err != nil {
		return err
	}
	for _, u := range users { // a secret's name gives its store away, even to those who may list no stacks
		for stack := range u.mentions {
			if name := v.Environment.StoreIn(stack); name != "" {
				names = append(names, name)
			}
		}
	}
	stores, err := awsclient.ReadEach(ctx, slices.Compact(slices.Sorted(slices.Values(names))), v.readStore)
	if err != nil {
		return err
	}
	report.Stores = slices.DeleteFunc(stores, func(s Store) bool { return s.found.Foreign })
	if slices.ContainsFunc(report.Stores, func(s Store) bool { return s.found.EscapesSnapshots() }) {
		if users, err = v.readUsers(ctx, report.Services, false); err != nil {
			return err
		}
	}
	for i := range report.Stores {
		if err := v.addUses(ctx, &report.Stores[i], users); err != nil {
			return err
		}
	}
	return nil
}

func (v Reader) readUsers(ctx context.Context, services []Service, useSnapshots bool) ([]user, error) {
	var users []user
	for i, s := range services {
		for _, p := range s.Asked {
			if p.definition() != "" {
				users = append(users, user{service: &services[i], process: p})
			}
		}
	}
	return awsclient.ReadEach(ctx, users, func(ctx context.Context, u user) (_ user, err error) {
		if snapshot, ok := u.process.stack.Recalled[u.process.Name]; ok && useSnapshots {
			u.mentions = snapshot.Mentions
		} else {
			u.mentions, err = v.Live.Mentions(ctx, u.process.definition())
		}
		return u, err
	})
}

func (v Reader) readStore(ctx context.Context, name string) (Store, error) {
	found, err := v.Live.Store(ctx, v.Environment, name)
	stack := found.Stack
	s := Store{
		Name: name, Kind: found.Kind, ID: found.ID,
		Stack: stack.Name, StackStatus: stack.Status, Busy: stack.Busy(), Attention: stack.Remedy(), found: found,
	}
	if awsclient.Denied(err) {
		s.Unknown, err = "how it stands, since these credentials lack "+awsclient.Action(err), nil
	}
	return s, err
}

// addUses adds a store to each service that uses it.
func (v Reader) addUses(ctx context.Context, s *Store, users []user) error {
	variables := map[*Service][]string{}
	var readers []user
	for _, u := range users {
		if names := s.found.VariablesIn(u.mentions); len(names) > 0 {
			variables[u.service], readers = append(variables[u.service], names...), append(readers, u)
		}
	}
	stale, err := v.staleAmong(ctx, s.found.Secret, readers)
	if awsclient.Denied(err) {
		s.Unknown = cmp.Or(s.Unknown, "whether tasks predate its secret, since these credentials lack "+awsclient.Action(err))
	} else if err != nil {
		return err
	}
	for service, names := range variables {
		use := StoreUse{Store: *s, Variables: slices.Compact(slices.Sorted(slices.Values(names)))}
		if processes := stale[service]; len(processes) > 0 {
			use.Restart = v.restart(service.Service, processes)
		}
		service.Stores = append(service.Stores, use)
	}
	return nil
}

// restart returns the command for some processes, the main one first. That one cannot be named without the rest.
func (v Reader) restart(service string, processes []string) string {
	if processes[0] == "" {
		processes = processes[:1]
	}
	words := []string{"restart"}
	for _, process := range processes {
		words = append(words, record.Label(service, process))
	}
	return v.Commands.Holdfast(words...)
}
