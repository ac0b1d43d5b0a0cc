package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
)

// A Pipeline is a role that may push and release images.
type Pipeline struct {
	// Services are the services that the pipeline may release. By default, all.
	Services []string
	// StaticFiles lets it fill the edge's bucket and invalidate the distribution. By default false.
	StaticFiles bool
	// ReadLogs lets it read all logs of its services, so that a failed release shows its last lines. By default false.
	ReadLogs bool
	// Previews makes it a pull request's role, which may open and close previews, and release only to its services' copies. By default false.
	Previews bool
	Trust
}

// Infrastructure holds the roles of the pipelines that run the CDK, and that of the people who operate the services.
type Infrastructure struct {
	// Review is a read-only role for cdk diff and holdfast plan. By default there is none.
	Review *Trust
	// Deploy is a role that may assume the CDK's deploy roles, hold and freeze releases, and ask for the images of holdfast deploy --image. By default there is none.
	Deploy *Trust
	// Operator is a role for the day-to-day verbs, such as status, logs, restart and rollback. It can release an image that has been pushed, and cannot push or deploy. By default there is none.
	Operator *Trust
}

// A Promotion names the environment from which another takes its images.
type Promotion struct {
	// From is the environment that images are promoted from. Pipeline roles may read its releases. Required.
	From string
	// Required makes the controller reject a digest that has not been seen to work in that environment. By default false.
	Required bool

	source Location
}

// A Location is where an environment is.
type Location struct{ Name, Account, Region string }

// Source returns the place of the environment that images come from.
func (p *Promotion) Source() Location { return p.source }

// PromotesTo returns the environments, selected or not, that take their images from this one.
func (e *Environment) PromotesTo() []Location { return e.promotesTo }

func (c *Config) linkPromotions() {
	for _, name := range sortedKeys(c.Environments) {
		if e := c.Environments[name]; e.Promotion != nil && c.Environments[e.Promotion.From] != nil {
			source := c.Environments[e.Promotion.From]
			e.Promotion.source = Location{e.Promotion.From, source.Account, source.Region}
			source.promotesTo = append(source.promotesTo, Location{name, e.Account, e.Region})
		}
	}
}

func (c *Config) checkRelease(p place, name string) {
	e := c.Environments[name]
	for _, pipeline := range sortedKeys(e.Pipelines) {
		at := p.at("pipelines", pipeline)
		at.add(record.CheckName(pipeline))
		if e.Pipelines[pipeline].Previews {
			e.checkPreviewPipeline(at, e.Pipelines[pipeline])
			c.checkPreviewRole(at, name, e.Pipelines[pipeline])
			continue
		}
		if e.Pipelines[pipeline].StaticFiles && (e.Edge == nil || len(e.Edge.StaticPaths) == 0) {
			at.at("staticFiles").addf("the environment has no bucket for static files; add edge.staticPaths, or remove this")
		}
		for i, service := range e.Pipelines[pipeline].Services {
			e.checkServiceName(at.at("services", strconv.Itoa(i)), service)
		}
	}
	c.checkTrust(p, e)
	if e.CreateGitHubProvider {
		if other, taken := p.hold(holding{"GitHub provider", e.Account, ""}, ""); taken {
			p.at("createGithubProvider").addf("an account can have only one OIDC provider for GitHub, and %s creates it; "+
				"remove this, or set account on both environments", other.environment)
		}
	}
	if e.Promotion != nil {
		c.checkPromotion(p.at("promotion", "from"), name)
	}
}

func (e *Environment) checkServiceName(p place, name string) {
	if s := e.Services[name]; s == nil || s.isCopy() {
		p.addf("%q is not a service of this environment; use one of %s", name, strings.Join(e.ownServices(), ", "))
	}
}

func (c *Config) checkPromotion(p place, name string) {
	e := c.Environments[name]
	source := c.Environments[e.Promotion.From]
	if source == nil || source == e {
		others := slices.DeleteFunc(sortedKeys(c.Environments), func(n string) bool { return n == name })
		p.addf("%q is not another environment; use one of %s", e.Promotion.From, strings.Join(others, ", "))
		return
	}
	e.checkPromotedSidecars(p, source)
	if (source.Account == "") != (e.Account == "") {
		p.addf("only one of %s and %s names its account; set account on both, so that one can be allowed to read the other's releases", name, e.Promotion.From)
	}
	for _, service := range e.ownServices() {
		if source.Services[service].isCopy() {
			p.addf("in %s, %s is a preview's copy, whose images cannot be promoted; rename the service", e.Promotion.From, service)
		}
	}
	if !e.Promotion.Required {
		return
	}
	for _, service := range e.ownServices() {
		if source.Services[service] == nil {
			p.addf("%s does not run %s, so no image of it could ever be released here; enable it there", e.Promotion.From, service)
		}
	}
	for step, at := 0, source; step < len(c.Environments) && at != nil && at.Promotion != nil && at.Promotion.Required; step++ {
		if at = c.Environments[at.Promotion.From]; at == e {
			p.addf("these environments require promotions from each other, so none could ever release an image; remove required from the one that releases first")
		}
	}
}

// An UpdateRole is a choice of the role under which releases update the services' stacks.
type UpdateRole string

// The choices.
const (
	HoldfastRole UpdateRole = "holdfast"
	StackRole    UpdateRole = "stack"
)

// Values lists the choices.
func (UpdateRole) Values() []string { return []string{string(HoldfastRole), string(StackRole)} }
