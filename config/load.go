package config

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/record"
	"github.com/holdfast/holdfast/internal/textfile"
	"github.com/holdfast/holdfast/workload"
)

// Load reads a config file. If the file could be read but is wrong, the error is [Problems].
func Load(path string) (*Config, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse is [Load] for text that is already in memory. The name is used in messages.
func Parse(name string, text []byte) (*Config, error) {
	l := &loader{file: name, misspelt: map[string]bool{}, usedNulls: map[position]bool{}}
	document, faults := textfile.ParseYAML(text)
	for _, f := range faults {
		l.problems.add(Problem{File: name, Line: f.Line, Column: f.Column, Message: f.Message})
	}
	if document == nil {
		return nil, l.problems
	}
	root := newNode("", "", document, document)
	l.warnOfStandIns(root)
	l.markNulls(root)

	// Shared services are decoded on their own too, so that one that no
	// environment enables still has its keys checked.
	l.layerServices(root)
	for _, env := range childrenOf(root.child("environments")) {
		l.inherit(env, root, "tags", reflect.TypeFor[map[string]string]())
		l.expandProcesses(env)
	}
	l.expandProcesses(root)
	root = l.fillTags(root)
	c := new(Config)
	l.decode(root, reflect.ValueOf(c).Elem())
	c.finish()
	c.check(place{l, root, nil})
	if len(l.problems) > 0 {
		return nil, l.problems.sorted(len(c.Environments))
	}
	c.warnings = l.warnings.sorted(len(c.Environments))
	return c, nil
}

func (l *loader) warnOfStandIns(n *node) {
	if n.standIn {
		l.warnings.add(l.problem(n, "%s is a stand-in that holdfast import wrote; write the real value, and delete the comment", n.text))
	}
	for _, child := range n.children {
		l.warnOfStandIns(child)
	}
}

// inherit replaces an environment's entry by the shared one with that entry merged over it.
func (l *loader) inherit(env, root *node, key string, t reflect.Type) {
	own := env.child(key)
	env.children = slices.DeleteFunc(env.children, func(c *node) bool { return c == own })
	if own != nil && own.null {
		own = nil
	}
	if merged := l.merge(root.child(key), own, t, false); merged != nil {
		env.children = append(env.children, merged)
	}
}

func childrenOf(n *node) []*node {
	if n == nil {
		return nil
	}
	return n.children
}

// finish drops disabled services, and notes what the registry needs from all environments.
func (c *Config) finish() {
	for _, env := range c.Environments {
		maps.DeleteFunc(env.Services, disabled)
		c.accounts = append(c.accounts, env.Account)
		for _, s := range env.Services {
			s.finish(env)
			for _, source := range s.Image.Sources() {
				c.repositories = append(c.repositories, source.ECR)
			}
		}
	}
	c.accounts, c.repositories = distinct(c.accounts), distinct(c.repositories)
	c.linkPromotions()
}

func disabled(_ string, s *Service) bool { return s.Enabled != nil && !*s.Enabled }

func (s *Service) finish(env *Environment) {
	s.Settings.Sidecars = map[string]workload.Sidecar{}
	for name, sidecar := range s.Sidecars {
		s.Settings.Sidecars[name] = sidecar.Sidecar
	}
	if s.Capacity == workload.EC2 && env.EC2 != nil {
		s.Architecture = cmp.Or(s.Architecture, env.EC2.Architecture)
	}
	maps.DeleteFunc(s.Processes, disabled)
	for _, process := range s.Processes {
		process.Architecture = cmp.Or(process.Architecture, s.WithDefaults().Architecture)
		process.finish(env)
		process.Settings = process.AsProcessOf(s.Settings)
	}
}

// Sources returns the current repository, then the former ones.
func (i Image) Sources() []Source { return append([]Source{i.Source}, i.Formerly...) }

func distinct(values []string) []string {
	slices.Sort(values)
	return slices.DeleteFunc(slices.Compact(values), func(v string) bool { return v == "" })
}

type loader struct {
	file        string
	problems    Problems
	warnings    Problems
	environment string            // the one being checked
	process     string            // likewise
	misspelt    map[string]bool   // keys that are absent only through a slip that has been reported
	usedNulls   map[position]bool // those that have removed something
}

func (l *loader) report(n *node, format string, args ...any) {
	l.problems.add(l.problem(n, format, args...))
}

func (l *loader) problem(n *node, format string, args ...any) Problem {
	p := Problem{File: l.file, Line: n.line, Column: n.column, Key: n.key, Message: fmt.Sprintf(format, args...)}
	p.Message = strings.ReplaceAll(p.Message, deployAccount, "${account}") + lookAlikeHint(n.name+n.text) + subHint(n, p.Message)
	if l.environment != "" {
		p.environments = []string{l.environment}
	}
	if n.heir != "" {
		p.heirs = []string{record.Label(n.heir, l.process)}
	} else if l.process != "" && !strings.Contains(n.key, ".processes."+l.process) {
		p.heirs = []string{l.process}
	}
	return p
}

func (l *loader) unreadable(n *node, format string, args ...any) {
	n.unread = true
	l.report(n, format, args...)
}

// A place is where a check reports: a node, or a key that is absent below it.
type place struct {
	loader *loader
	node   *node
	absent []string
}

func (p place) at(path ...string) place {
	for _, name := range path {
		if child := p.node.child(name); child != nil && len(p.absent) == 0 && !p.node.unread {
			p.node = child
		} else {
			p.absent = append(slices.Clip(p.absent), keyOf(name))
		}
	}
	return p
}

func (p place) addf(format string, args ...any) { p.record(&p.loader.problems, format, args...) }

func (p place) warnf(format string, args ...any) { p.record(&p.loader.warnings, format, args...) }

func (p place) record(list *Problems, format string, args ...any) {
	if p.node.unread || len(p.absent) > 0 && p.loader.misspelt[p.node.key+"."+p.absent[0]] {
		return
	}
	n := *p.node
	for _, name := range p.absent {
		if n.key != "" {
			n.key += "."
		}
		n.key += name
	}
	list.add(p.loader.problem(&n, format, args...))
}

func (p place) add(err error) {
	if err != nil {
		p.addf("%s", err)
	}
}

// addAll reports what package workload has found below the place.
func (p place) addAll(problems []workload.Problem) {
	for _, problem := range problems {
		p.at(problem.Path...).addf("%s", problem.Message)
	}
}
