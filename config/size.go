package config

import (
	"strings"

	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/workload"
)

// An estimate is the size of something in which the CDK or CloudFormation fills in names. What is
// over a limit at its least is an error, and what may be is a warning.
type estimate struct{ least, most int }

func (e *estimate) add(least, most int) { e.least, e.most = e.least+least, e.most+most }

// CloudFormation's limits for one stack.
const (
	maxResources     = 500
	maxTemplateBytes = 1 << 20
)

func (e *Environment) checkSizes(p place) {
	rules := map[string]int{}
	for _, call := range e.Calls() {
		rules[call.Owner()]++
	}
	for _, service := range sortedKeys(e.Services) {
		at, s := p.at("services", service), e.Services[service]
		s.checkSpecSize(at)
		e.checkStackSize(at, s, rules[service])
	}
	for _, m := range e.members() {
		e.checkDefinitionSize(p.at(m.path()...), m.Service)
	}
	// The roster itself does not list the copies, but a deploy's hold does.
	size := len(record.Roster{Services: sortedKeys(e.Services), Previews: e.listedPreviews()}.Encode())
	if size > record.MaxBytes && len(e.copies()) > 0 {
		p.at("previews", "slots").addf("with their copies, the names of the services take %d bytes, and the parameter that lists them holds %d; "+
			"use fewer slots, or shorter names", size, record.MaxBytes)
	} else if size > record.MaxBytes {
		p.addf("the names of these %d services take %d bytes, and the parameter that lists them holds %d; shorten them, or split the app",
			len(e.Services), size, record.MaxBytes)
	}
}

// secretARN returns an ARN as long as the one by which a role is let in to a secret.
func (e *Environment) secretARN(s Secret) string {
	const account = "123456789012"
	switch {
	case s.SSM != "":
		return "arn:aws:ssm:" + e.Region + ":" + account + ":parameter/" + strings.TrimPrefix(s.SSM, "/")
	case strings.HasPrefix(s.SecretsManager, "arn:"):
		return s.SecretsManager
	}
	return "arn:aws:secretsmanager:" + e.Region + ":" + account + ":secret:" + s.SecretsManager
}

// secretsByContainer returns the secrets of the main container, of each sidecar and of the log router.
// Those of stores have names no longer than the real ones.
func (e *Environment) secretsByContainer(s *Service) []map[string]Secret {
	all := []map[string]Secret{s.Secrets, s.logSecrets()}
	for _, sidecar := range s.Sidecars {
		all = append(all, sidecar.Secrets)
	}
	for use := range s.ownUses() {
		if store := e.Stores[use.Store]; store != nil && store.Kind().IsServer() {
			name := awsname.StoreSecrets + "a-e-" + record.StoreStackID(use.Store) + "/12345678/12345678-123456"
			all = append(all, map[string]Secret{use.Variable: {SecretsManager: name, Field: string(store.Kind().Field(use.Field))}})
		}
	}
	return all
}

func (e *Environment) definitionBytes(s *Service) estimate {
	// These allow for the roles, the images, the log settings, and the defaults that ECS adds.
	const task, container, volume = 1500, 1000, 250
	settings := s.Overridden().DefinitionBytes()
	size := estimate{settings, settings + task + container*(len(s.Sidecars)+2) + volume*len(s.Volumes)}
	for _, secrets := range e.secretsByContainer(s) {
		for name, secret := range secrets {
			entry := len(`{"name":"","valueFrom":""},` + name + e.secretARN(secret) + secret.Field)
			size.add(entry, entry+len("-us-gov:::"))
		}
	}
	return size
}

func (e *Environment) checkDefinitionSize(p place, s *Service) {
	const limit, fix = workload.MaxDefinitionBytes, "keep several values in one secret, or in a file in the image"
	switch size := e.definitionBytes(s); {
	case size.least > limit && s.Overridden().DefinitionBytes() > limit: // reported with the settings
	case size.least > limit:
		p.addf("with its secrets the task definition would take at least %d bytes, and ECS takes %d; %s", size.least, limit, fix)
	case size.most > limit:
		p.warnf("the task definition will take %d to %d bytes, and ECS takes %d; %s", size.least, size.most, limit, fix)
	}
}

// checkSpecSize looks at what the controller must know of the service. Synthesis has the last word on it.
func (s *Service) checkSpecSize(p place) {
	// These allow for the stack, cluster, log group and ids; a process's health; a task's network; and a repository's host or secret.
	const names, health, network, address = 1000, 80, 500, 300
	spec, unknown := record.Spec{LogGroup: s.Logs.Group}, names+address
	spec.ReleaseAfter = s.ReleaseAfter
	for _, other := range s.sources()[1:] { // a sidecar's takes about as much room as a former one
		spec.Formerly, unknown = append(spec.Formerly, record.Repository{URI: other.ECR + other.Repository}), unknown+address
	}
	for name := range s.Processes {
		spec.Processes, unknown = append(spec.Processes, record.Process{Name: name}), unknown+health
	}
	if s.PreRelease != nil {
		spec.PreRelease, unknown = &record.OneOff{Command: s.PreRelease.Command}, unknown+network
	}
	if s.PostRelease != nil {
		spec.PostRelease, unknown = &record.OneOff{Command: s.PostRelease.Command}, unknown+network
	}
	const fix = "move a long preRelease or postRelease command into a script in the image, or list fewer former repositories"
	if size := len(spec.Encode()); size > record.MaxBytes {
		p.addf("the SSM parameter that describes this service needs at least %d bytes, and SSM allows %d; %s", size, record.MaxBytes, fix)
	} else if size+unknown > record.MaxBytes {
		p.warnf("the SSM parameter that describes this service will need %d to %d bytes, and SSM allows %d; %s", size, size+unknown, record.MaxBytes, fix)
	}
}

// checkStackSize counts what grows with the config. The CDK warns of a stack that is close to a limit.
func (e *Environment) checkStackSize(p place, s *Service, rules int) {
	resources, bytes := rules, 0
	for _, process := range s.All() {
		resources += 2 + len(process.Routes) + len(process.Jobs)
		bytes += min(e.definitionBytes(process).least, workload.MaxDefinitionBytes)
		for _, job := range process.Jobs {
			if job.Overlap == workload.SkipOverlap { // it has a second schedule
				resources++
			}
			bytes += len(strings.Join(job.Command, ""))
			for name, value := range job.Env {
				bytes += len(name + value)
			}
		}
	}
	const fix = "move some of its jobs or processes to another service"
	if resources > maxResources {
		p.addf("the service's stack would have over %d resources, and CloudFormation takes %d; %s", resources, maxResources, fix)
	} else if bytes > maxTemplateBytes {
		p.addf("the service's template would take over %d bytes, and CloudFormation takes %d; %s", bytes, maxTemplateBytes, fix)
	}
}
