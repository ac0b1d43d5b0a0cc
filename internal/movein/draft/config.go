package draft

import (
	"cmp"
	"maps"
	"slices"

	"github.com/holdfast/holdfast/internal/model/image"
)

// Options settle what an input does not say. Each has a default, which is noted when it is used.
type Options struct {
	App, Environment, Region string
	// Containers name main containers. Each task definition takes the first that it has.
	Containers []string
	// Image stands for the main container's, in a task definition that has a placeholder there.
	Image string
}

// A Result is a valid config, and what its reader needs to know.
type Result struct {
	YAML             []byte
	App, Environment string
	Services         []ImportedService
	Secrets          []Secret
	Notes            []Note
}

// An ImportedService is a service of the config, and the image that it runs today.
type ImportedService struct{ Name, Image string }

// A Config is a config with one environment, which is still being filled in.
type Config struct {
	Result
	// Vault is shared, since a service that is read by itself may end as a process of another.
	Vault Vault

	services, environments *Entry
	reports                []func() []Note
}

// NewConfig starts a config. Unless the options name the app, it is called after the first service.
func NewConfig(o Options, firstService string) *Config {
	c := &Config{Vault: Vault{}, services: Mapping("services"), environments: Mapping("environments")}
	c.App = c.Choose(o.App, "app", firstService, "after the first service; set it with --app")
	c.Environment = c.Choose(o.Environment, "environment", "dev", "set it with --env")
	return c
}

// Choose returns a value that is given, or else notes the fallback and returns that.
func (c *Config) Choose(given, key, fallback, why string) string {
	if given == "" {
		c.Chose(key, fallback, why)
	}
	return cmp.Or(given, fallback)
}

// Chose notes a default that concerns the config as a whole.
func (c *Config) Chose(key, value, why string) {
	c.Notes = append(c.Notes, Note{Kind: Chosen, Subject: key, Text: value + "; " + why})
}

// AddEnvironment adds the environment, and returns its keys.
func (c *Config) AddEnvironment(region string) *Entry {
	return c.environments.Section(c.Environment).Add(Text("region", region))
}

// AllHeaders has a new load balancer pass on a header such as api_key. AWS's default does, and Holdfast's does not.
func AllHeaders() *Entry { return Bare("dropInvalidHeaders", "false") }

// AddService adds a service under the name that its keys have.
func (c *Config) AddService(keys *Entry, image string) {
	c.services.Add(keys)
	c.Services = append(c.Services, ImportedService{Name: keys.Key, Image: image})
}

// AddReport adds an input's notes. Write asks for them last, once it has taken out what Holdfast refuses.
func (c *Config) AddReport(notes func() []Note) { c.reports = append(c.reports, notes) }

// Write returns the config, less what Holdfast refuses in it, and the notes.
func (c *Config) Write() (*Result, error) {
	var err error
	c.YAML, err = WriteAccepted(Mapping("", Text("app", c.App), c.services, c.environments))
	if err != nil {
		return nil, err
	}
	c.dropUnreleased()
	c.Secrets, err = SecretsToSet(c.YAML, func(string, string) Vault { return c.Vault })
	if err != nil {
		return nil, err
	}
	c.Notes = append(c.Notes, ReleaseLimits())
	for _, report := range c.reports {
		c.Notes = append(c.Notes, report()...)
	}
	return &c.Result, nil
}

// A Service is a service's keys, and the input that they first came from.
type Service struct {
	*Source
	Keys *Entry
}

// Set gives keys their values from another input. Mappings merge, and other values replace.
// The notes on those keys' defaults are withdrawn.
func (s *Service) Set(entries ...*Entry) {
	for _, e := range entries {
		if e != nil {
			s.Keys.Merge(e)
			s.withdrawDefaults(e.Key, e)
		}
	}
}

func (s *Service) withdrawDefaults(key string, e *Entry) {
	s.WithdrawDefault(key)
	for _, child := range e.Children {
		s.withdrawDefaults(key+"."+child.Key, child)
	}
}

// Unset takes a key out, such as the count of a service that scales.
func (s *Service) Unset(key string) {
	s.Keys.Remove(s.Keys.Child(key))
	s.WithdrawDefault(key)
}

// dropUnreleased takes out of each service's images those of the sidecars that Holdfast has refused.
func (c *Config) dropUnreleased() {
	for i, s := range c.Services {
		service, images := c.services.Child(s.Name), image.Split(s.Image)
		processes := append([]*Entry{service}, service.Child("processes").All()...)
		maps.DeleteFunc(images.Sidecars, func(name, _ string) bool {
			return !slices.ContainsFunc(processes, func(p *Entry) bool { return p.Child("sidecars", name, "image").Has("repository") })
		})
		c.Services[i].Image = images.String()
	}
}
