package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
)

// processArgument marks, in a verb's usage, that it takes a process.
const processArgument = "SERVICE[/PROCESS]"

// findProcess is find for SERVICE or SERVICE/PROCESS. The process is "" if none is named.
func (s *scope) findProcess(ctx context.Context, label string) (store.Records, string, error) {
	service, process, named := strings.Cut(label, "/")
	found, err := s.find(ctx, service)
	if err != nil {
		return store.Records{}, "", err
	}
	if named {
		err = knownProcess(found[0], process)
	}
	return found[0], process, err
}

// findLabels is findProcess for several, and reads each service once. For one that is named only by processes, it also returns those.
func (s *scope) findLabels(ctx context.Context, labels []string, known func(store.Records) bool) ([]store.Records, map[string][]string, error) {
	var names []string
	only := map[string][]string{}
	for _, label := range labels {
		service, process, named := strings.Cut(label, "/")
		names = append(names, service)
		if named {
			only[service] = append(only[service], process)
		}
	}
	if err := s.open(ctx); err != nil {
		return nil, nil, err
	}
	services, err := s.read(ctx, names, known)
	for _, r := range services {
		for _, process := range only[r.Service.Name] {
			if err := knownProcess(r, process); err != nil {
				return nil, nil, err
			}
		}
		if slices.Contains(labels, r.Service.Name) {
			delete(only, r.Service.Name)
		}
	}
	return services, only, err
}

func knownProcess(r store.Records, process string) error {
	name := r.Service.Name
	if r.Spec == nil {
		return cannot("%s has no stack yet, and so no process %q", name, process)
	}
	labels := processLabels(name, *r.Spec)
	if slices.Contains(labels, name+"/"+process) {
		return nil
	}
	return cannot("%s has no process %q", name, process).then("Processes here: "+list(labels), "For the main one, use: "+name)
}

// processLabels returns SERVICE/PROCESS for each process but the main one.
func processLabels(service string, spec record.Spec) (labels []string) {
	for _, p := range spec.Processes {
		if record.CheckName(p.Name) == nil {
			labels = append(labels, record.Label(service, p.Name))
		}
	}
	return labels
}

// refuseProcess returns the failure for SERVICE/PROCESS where only a service will do, or nil.
func refuseProcess(label string) *failure {
	service, process, _ := strings.Cut(label, "/")
	if record.CheckName(service) != nil || record.CheckName(process) != nil {
		return nil
	}
	return cannot("%s names a process, but this command acts on a whole service, whose processes share one image, history and freeze", label).
		then("Name the service: " + service)
}

// completeProcesses returns the processes of those services that could follow from what has been typed.
func (s *scope) completeProcesses(ctx context.Context, services []string, typed string) (labels []string) {
	start, _, _ := strings.Cut(typed, "/")
	var parameters []string
	for _, name := range services {
		if strings.HasPrefix(name, start) {
			parameters = append(parameters, s.env.Service(name).Parameter(record.SpecRecord))
		}
	}
	found, _ := s.store.Get(ctx, parameters...)
	for _, name := range services {
		spec, _ := record.Decode[record.Spec](found[s.env.Service(name).Parameter(record.SpecRecord)].Value)
		labels = append(labels, processLabels(name, spec)...)
	}
	return labels
}
