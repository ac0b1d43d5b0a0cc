package copilot

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/workload"
)

// Copilot takes names that Holdfast does not. The config gets new ones, and whatever lives on outside it, such as a
// secret's path or an export, keeps the old.

func (c *conversion) nameServices() {
	var olds []string
	for _, m := range c.workloads {
		olds = append(olds, m.name)
	}
	c.serviceNames = draft.NewNames(olds, draft.NearestName)
	for _, m := range c.workloads {
		f := c.open(m, m.document).Get("name")
		f.NoteName("service", strings.TrimSpace(f.Peek()), c.serviceNames.Of(m.name))
	}
}

// nearestEnvironmentName also keeps clear of the names that would make an environment's stacks look like others.
func nearestEnvironmentName(old string) string {
	name := draft.NearestName(strings.ReplaceAll(draft.NearestName(old), "-service", "-svc"))
	if name == "registry" || awsname.ConstructID(name) != name {
		return name + "-env"
	}
	return name
}

// asPattern returns the pattern for text that has nothing to fill in.
func asPattern(text string) string { return strings.ReplaceAll(text, "${", "${!") }

// envPattern returns what Copilot's variable for an environment becomes.
func (c *conversion) envPattern(old string) string {
	if c.environmentNames.Of(old) != old {
		return asPattern(old)
	}
	return "${env}"
}

var dnsLabel = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

// domain returns ENV.APP as a pattern, with Copilot's names if DNS takes them.
func (c *conversion) domain(envPattern string) string {
	label := func(old, own string) string {
		if dnsLabel.MatchString(old) {
			return old
		}
		return own
	}
	return label(envPattern, "${env}") + "." + label(c.appPattern, "${app}")
}

// nameSidecars names those of the workload as this environment has it.
func (s *service) nameSidecars() {
	var olds []string
	for _, c := range s.Get("sidecars").Entries() {
		olds = append(olds, c.Key())
	}
	s.sidecarNames = draft.NewNames(olds, func(old string) string {
		return draft.NearestSidecarName(old, s.Get("sidecars", old, "image", "build").Given())
	})
}

func (s *service) nameVolumes() {
	var olds []string
	for _, v := range s.Get("storage", "volumes").Entries() {
		olds = append(olds, v.Key())
	}
	s.volumeNames = draft.NewNames(olds, draft.NearestPartName)
}

// containerName returns what the config calls one of the task's containers.
func (s *service) containerName(old string) string {
	builtIn := map[string]string{s.name: workload.MainContainer, "firelens_log_router": workload.LogRouter}
	return cmp.Or(s.sidecarNames[old], builtIn[old], old)
}

// sidecarRepository returns the name of a repository that is no service's, and no other sidecar's.
func (s *service) sidecarRepository(sidecar string) string {
	owner := [2]string{s.name, sidecar}
	name := s.keys.Key + "-" + draft.NearestName(sidecar)
	isService := func(m *manifest) bool { return s.env.serviceNames.Of(m.name) == name }
	for slices.ContainsFunc(s.env.workloads, isService) || cmp.Or(s.env.repositories[name], owner) != owner {
		name += "-sidecar"
	}
	s.env.repositories[name] = owner
	return s.env.app + "-" + name
}

// address matches a host in a URL, or at the start of a value, with what ends it.
var address = regexp.MustCompile(`(^|://|@)([\w-]+)(\.[^\s./]+\.[^\s./]+\.local)?(:\d+|/|$)`)

// variable carries a variable, and points it at the new address of any workload that it names.
func (s *service) variable(key string, f draft.Field) *draft.Entry {
	if f.Get("from_cfn").Given() {
		return copyTextOrExport(key, f)
	}
	pattern, ok := f.Read()
	moved := address.ReplaceAllStringFunc(pattern, func(found string) string {
		parts := address.FindStringSubmatch(found)
		before, host, namespace, after := parts[1], parts[2], parts[3], parts[4]
		isURL := before != "" || strings.HasPrefix(after, ":")
		for _, other := range s.env.services {
			connect := other.Get("network", "connect")
			byDNS := host == other.name && s.env.isOldNamespace(namespace)
			byConnect := namespace == "" && isURL && isEnabled(connect) &&
				host == cmp.Or(connect.Get("alias").Peek(), other.name)
			if byConnect || byDNS && (other.keys.Key != host || !s.env.keepsNamespace()) {
				return before + other.keys.Key + "." + s.env.namespace() + after
			}
		}
		return found
	})
	if moved != pattern {
		f.Note(draft.Changed, "it names the service by its new address, SERVICE.NAMESPACE")
	}
	return draft.If(ok, fromPattern(key, moved).From(f))
}

func (e *environment) namespace() string { return e.domain(e.envPattern(e.name)) + ".local" }

// fill returns what a pattern stands for in the environment.
func (e *environment) fill(pattern string) string { return e.inEach([]string{e.newName}, pattern)[0] }

// isOldNamespace reports whether the end of a host's name, with its first dot, is Copilot's namespace.
func (e *environment) isOldNamespace(pattern string) bool {
	return e.fill(pattern) == e.fill("."+e.name+"."+e.appPattern+".local")
}

func (e *environment) keepsNamespace() bool { return e.isOldNamespace("." + e.namespace()) }
