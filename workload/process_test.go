package workload

import (
	"fmt"
	"reflect"
	"testing"
)

func TestEditingWhatIsInheritedLeavesTheServiceAlone(t *testing.T) {
	service := func() Settings {
		return Settings{
			Container: Container{Command: []string{"serve"}, Env: map[string]string{"A": "1"}},
			Overrides: Overrides{Service: Properties{"AvailabilityZoneRebalancing": "ENABLED"}},
		}
	}
	given := service()
	inherited := given.Inherited()
	if !reflect.DeepEqual(inherited, given) {
		t.Fatalf("got %+v; want %+v", inherited, given)
	}
	inherited.Command[0] = "work"
	clear(inherited.Env)
	clear(inherited.Overrides.Service)
	if !reflect.DeepEqual(given, service()) {
		t.Errorf("the service has become %+v", given)
	}
}

func TestProcessIsRefusedWhatOnlyItsServiceDecides(t *testing.T) {
	everything := Settings{
		Architecture: ARM64, NetworkMode: Bridge, Logs: Logs{Group: "own"}, PreRelease: &PreRelease{}, PostRelease: &PostRelease{},
	}
	for _, c := range []struct {
		name             string
		service, process Settings
		want             string
	}{
		{"everything", Settings{}, everything, "[[PostRelease] [PreRelease] [Architecture] [NetworkMode] [Logs Group]]"},
		{"the service's defaults, spelled out", Settings{}, Settings{Architecture: AMD64, Logs: Logs{RetentionDays: 30}}, "[]"},
		{"another retention", Settings{}, Settings{Logs: Logs{RetentionDays: 7}}, "[[Logs RetentionDays]]"},
		{"no group", Settings{Logs: Logs{Group: "shared"}}, Settings{}, "[[Logs Group]]"},
	} {
		var paths [][]string
		for _, problem := range c.process.CheckProcessOf(c.service) {
			paths = append(paths, problem.Path)
		}
		if got := fmt.Sprint(paths); got != c.want {
			t.Errorf("%s: got problems at %s; want %s", c.name, got, c.want)
		}
	}
}
