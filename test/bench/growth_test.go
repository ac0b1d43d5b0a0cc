package bench

import (
	"fmt"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

// each writes a form once for each number from 1, which stands for its #.
func each(count int, form string) string {
	all := make([]string, count)
	for i := range all {
		all[i] = strings.ReplaceAll(form, "#", fmt.Sprint(i+1))
	}
	return strings.Join(all, ", ")
}

// An app is a config whose environments are all alike, and whose services are too.
type app struct {
	environments, services         int
	environment, service, defaults string
}

func (a app) String() string {
	return "app: shop\nregistry: {region: us-east-1}\ndefaults: {image: {ecr: shop/app}, " + a.defaults + "}\n" +
		"services: {" + each(a.services, "s#: {"+a.service+"}") + "}\n" +
		"environments: {" + each(a.environments, "e#: {region: us-east-1, "+a.environment+"}") + "}\n"
}

// loading returns a side that loads a config, in CPU time. The refusal is "" for one that is valid.
func loading(b *testing.B, a app, refusal string) func() time.Duration {
	text := []byte(a.String())
	used := func() time.Duration {
		var usage syscall.Rusage
		rig.Check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return func() time.Duration {
		runtime.GC()
		start := used()
		_, err := config.Parse("holdfast.yaml", text)
		spent := used() - start
		if refusal == "" {
			rig.Check(b, err)
		} else {
			rig.Refused(b, err, refusal)
		}
		return spent
	}
}

// Each ratio is that of ten times the input, and should be about ten.
func BenchmarkLoadTenTimesTheInput(b *testing.B) {
	const zone = "domain: {hostedZone: Z1, zoneName: example.com, name: e#.example.com}"
	for _, c := range []struct {
		name string
		most int
		app  func(n int) app
	}{
		{"services", 500, func(n int) app { return app{environments: 10, services: n} }},
		{"environments", 240, func(n int) app { return app{environments: n, services: 10} }},
		{"environments with a domain", 240, func(n int) app {
			return app{environments: n, services: 10, environment: zone, service: "port: 80, routes: [{path: /#/*, priority: #}]"}
		}},
		{"processes", 10, func(n int) app {
			return app{environments: 10, services: 50, service: "processes: {" + each(n, "p#: {}") + "}"}
		}},
		{"daemons", 500, func(n int) app {
			return app{environments: 10, services: n, environment: "ec2: {}", defaults: "capacity: ec2, daemon: true"}
		}},
		{"variables in two layers", 1000, func(n int) app {
			return app{environments: 10, services: 10, defaults: "env: {" + each(n, "V#: a") + "}", service: "env: {" + each(n, "V#: b") + "}"}
		}},
		{"secrets", 500, func(n int) app {
			return app{environments: 10, services: 10, defaults: "secrets: {" + each(n, "V#: {ssm: !Sub '/${env}/#'}") + "}"}
		}},
		{"a value in the defaults", 50_000, func(n int) app {
			return app{environments: 10, services: 50, defaults: "env: {V: " + strings.Repeat("x", n) + "}"}
		}},
		{"jobs", 400, func(n int) app {
			return app{environments: 10, services: 5, defaults: "jobs: {" + each(n, "j#: {schedule: rate(5 minutes), command: [a]}") + "}"}
		}},
		{"overridden variables", 1000, func(n int) app {
			return app{environments: 10, services: 2, defaults: "overrides: {container: {Environment: [" + each(n, "{Name: V#, Value: a}") + "]}}"}
		}},
	} {
		b.Run(c.name, func(b *testing.B) { compare(b, loading(b, c.app(c.most), ""), loading(b, c.app(c.most/10), "")) })
	}
}

// The baseline is a valid app of 100 services in ten environments.
func BenchmarkRefuseAgainstLoadingHundredServices(b *testing.B) {
	var chain []string
	for i := range 34 {
		chain = append(chain, fmt.Sprintf("p%d: {after: {p%d: start, p%d: start}}", i, i+1, i+2))
	}
	for _, c := range []struct {
		name    string
		app     app
		refusal string
	}{
		{"a chain of sidecars", app{environments: 1, services: 1, service: "sidecars: {p34: {}, p35: {}, " + strings.Join(chain, ", ") + "}"}, "holds 10 containers"},
		{"1000 services in 1000 environments", app{environments: 1000, services: 1000}, says.TooManyEnvironments(1000)},
		{"1000 services in 500 environments", app{environments: 500, services: 1000}, says.TooManyServices},
		{"10000 environments", app{environments: 10_000, services: 1}, says.TooManyEnvironments(10_000)},
		{"1000 processes", app{environments: 10, services: 1, service: "processes: {" + each(1000, "p#: {}") + "}"}, "at most 10 processes"},
		{"1 MiB in the defaults", app{environments: 10, services: 100, defaults: "env: {V: " + strings.Repeat("x", 1<<20) + "}"},
			says.TooMuchText},
	} {
		b.Run(c.name, func(b *testing.B) {
			compare(b, loading(b, c.app, c.refusal), loading(b, app{environments: 10, services: 100}, ""))
		})
	}
}
