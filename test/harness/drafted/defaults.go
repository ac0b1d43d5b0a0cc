package drafted

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/model/setting"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/workload"
)

// notAtOrigin marks a default that only applies with a key that no import writes by default.
const notAtOrigin = ""

// ecsDefaults holds, for each key to which Holdfast gives a default, what AWS does if nothing is said.
var ecsDefaults = map[string]string{
	"capacity": "fargate", "architecture": "amd64", "networkMode": "awsvpc", "cpu": "256", "memory": "512", "count": "1",
	"managedTags": "false", "propagateTags": "none", "logs.retentionDays": "for ever",

	"probe.interval": "30s", "probe.timeout": "5s", "probe.retries": "3", "probe.startPeriod": "0s",

	"healthCheck.path": "/", "healthCheck.codes": "200", "healthCheck.interval": "30s", "healthCheck.timeout": "5s",
	"healthCheck.healthyAfter": "5", "healthCheck.unhealthyAfter": "2", "healthCheck.gracePeriod": "0s",

	"deployment.strategy": "rolling", "deployment.minPercent": "100", "deployment.maxPercent": "200",
	"deployment.drain": "5m0s", "deployment.settle": "0s", "deployment.timeout": "never",

	"scaling.min": "1", "scaling.cooldown.in": "5m0s", "scaling.cooldown.out": "5m0s", "spot.spotWeight": notAtOrigin,
}

// WantDefaultsKeptOrReported fails for each default of Holdfast's that the service has in place of its origin's, unless
// the report names the key. The origin's are AWS's, but for those given. It also fails for a default that it has not met.
func WantDefaultsKeptOrReported(t rig.T, s *config.Service, report string, given map[string]string) {
	t.Helper()
	origin := maps.Clone(ecsDefaults)
	maps.Copy(origin, given)
	blank := workload.Settings{Scaling: &workload.Scaling{}, Spot: &workload.Spot{}}
	blank.Probe = &workload.Probe{}
	usual, got := effective(blank), effective(s.Settings)
	for _, key := range slices.Sorted(maps.Keys(usual)) {
		want, met := origin[key]
		named := strings.Contains(report, key[strings.LastIndex(key, ".")+1:])
		if !met {
			t.Fatalf("%s is %s by default; have each import keep or report the origin's, and list that here", key, usual[key])
		} else if got[key] != "" && want != notAtOrigin && got[key] != want && !named {
			t.Fatalf("%s goes from %s to %s unannounced", key, want, got[key])
		}
	}
}

// effective returns the single values that are in force, by their keys.
func effective(s workload.Settings) map[string]string {
	if s = s.WithDefaults(); s.Probe != nil {
		s.Probe = new(s.Probe.WithDefaults())
	}
	values := map[string]string{}
	var visit func(key string, v reflect.Value)
	visit = func(key string, v reflect.Value) {
		switch inner := reflect.Indirect(v); {
		case v.IsZero():
		case inner.Kind() != reflect.Struct:
			values[key[1:]] = fmt.Sprint(inner)
		default:
			for _, f := range reflect.VisibleFields(inner.Type()) {
				if f.IsExported() && !f.Anonymous {
					visit(key+"."+setting.Key(f.Name), inner.FieldByIndex(f.Index))
				}
			}
		}
	}
	visit("", reflect.ValueOf(s))
	return values
}
