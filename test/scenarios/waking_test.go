package scenarios

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	eventtypes "github.com/aws/aws-sdk-go-v2/service/eventbridge/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/holdfast/holdfast/internal/engine/controller"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/sandbox"
)

func isSweep(e sandbox.Event) bool { return e.Source == "aws.events" }

// slowWorld returns the shop, in which each call of the controller takes as long as the pointer says.
func slowWorld(t *testing.T) (w *world, delay *time.Duration) {
	delay = new(time.Duration)
	w = newWorld(t, shop, sim.Options{Configure: func(cfg *aws.Config) {
		client := cfg.HTTPClient
		cfg.HTTPClient = smithyhttp.ClientDoFunc(func(r *http.Request) (*http.Response, error) {
			if *delay > 0 {
				w.Advance(*delay)
			}
			return client.Do(r)
		})
	}})
	return w, delay
}

func TestBacklogIsWorkedOffPastLambdasLimitOnChains(t *testing.T) {
	w, delay := slowWorld(t)
	w.LoseEvents(func(sandbox.Event) bool { return true })
	for range 20 {
		w.Request(api, "missing")
	}
	w.LoseEvents(isSweep) // so that one event starts the only chain
	*delay = 2 * time.Second
	last := w.Request(api, "missing")
	w.minutes(20)
	rig.Equal(t, w.Status(api).Checked.Version, last)
	if rounds := w.count("sqs:SendMessage"); rounds <= 16 {
		t.Fatalf("the backlog took only %d rounds", rounds)
	}
}

func TestPassesThatNeverEndRunOneAtATimeAndStopWithTheirCause(t *testing.T) {
	w := released(t, api)
	w.LoseEvents(isSweep)
	// A status that has seen a freeze from the future makes every read look stale until then.
	status := w.Status(api)
	status.FreezeSeen = w.Now().Add(10 * time.Minute)
	rig.Must(w.Store.Swap(ctx, api, status))(t)
	before := w.count("sqs:SendMessage")
	request := w.Request(api, "v2")
	w.minutes(15)
	const round = 7 * time.Second // a pass's pauses between its reads
	if rounds := w.count("sqs:SendMessage") - before; rounds <= 16 || rounds > int(15*time.Minute/round) {
		t.Fatalf("got %d rounds", rounds)
	}
	w.ends(api, request, record.Succeeded)
	w.minutes(1)
	rig.Equal(t, controllerCalls(w.Sim, func() { w.minutes(5) }), 0)
}

func TestControllerIsNotWokenByItsOwnRecordsOrAnotherEnvironments(t *testing.T) {
	invoked := 0
	w := newWorld(t, shop, sim.Options{Context: func() context.Context { invoked++; return ctx }})
	w.LoseEvents(isSweep)
	w.minutes(1)
	wakes := func(name string) bool {
		before := invoked
		w.Put(name, "none")
		w.minutes(1)
		return invoked > before
	}
	for _, name := range []string{"/dev/api/status", "/dev/api/history", "/dev/api/proven", "/dev2/api/desired-image", "/dev2/freeze"} {
		rig.Equal(t, fmt.Sprint(name, wakes("/holdfast/shop"+name)), fmt.Sprint(name, false))
	}
	for _, name := range []string{"/dev/worker/desired-image", "/dev/worker/admitted-image", "/dev/worker/freeze", "/dev/freeze"} {
		rig.Equal(t, fmt.Sprint(name, wakes("/holdfast/shop"+name)), fmt.Sprint(name, true))
	}
}

func TestEnvironmentNeedsNoneOfTheScarceWildcardRules(t *testing.T) {
	s := sim.New(t, sim.Options{})
	var rules []string
	for i := range 30 {
		rules = append(rules, fmt.Sprintf(`"Rule%d": {"Type": "AWS::Events::Rule", "Properties": {"EventPattern": {"source": [{"wildcard": "a*"}]}}}`, i))
	}
	s.Deploy("others", `{"Resources": {`+strings.Join(rules, ",")+"}}")
	s.DeployConfig(shop)
	rig.Equal(t, s.Release(api, s.Push("shop/api", "v1")).State, record.Succeeded)
}

func TestControllerMayPutOnlyItsOwnEvents(t *testing.T) {
	w := sim.Deployed(t, shop)
	role := w.Resource("shop-dev-release", "AWS::Lambda::Function").Properties["Role"].(string)
	put := func(source string) error {
		_, err := eventbridge.NewFromConfig(w.Config(sandbox.Caller{ARN: role})).PutEvents(ctx, &eventbridge.PutEventsInput{
			Entries: []eventtypes.PutEventsRequestEntry{{Source: &source, DetailType: new("Test"), Detail: new("{}")}},
		})
		return err
	}
	rig.Check(t, put(record.EventSource))
	rig.Refused(t, put("billing"), "not authorized")
}

func TestFreezeIsAcknowledgedAtOnceThoughTheListingLags(t *testing.T) {
	w := released(t, api)
	w.LoseEvents(isSweep)
	w.StaleListings(func(string) bool { return true })
	w.freeze(dev.Freeze(), true)
	w.Advance(5 * time.Second)
	for _, service := range []record.Service{api, worker} {
		rig.Equal(t, rig.Must(w.Store.Read(ctx, service))(t).FreezeAcknowledged(), true)
	}
}

// sweeper returns the function that says whom a sweep in the given minute from now would wake.
func sweeper(t *testing.T, s *sim.Sim) func(minute int) []string {
	c := controller.New(s.Config(sandbox.Caller{}), controller.Settings{Environment: dev})
	return func(minute int) []string {
		c.Now = func() time.Time { return s.Now().Add(time.Duration(minute) * time.Minute) }
		return rig.Must(c.Sweep(ctx))(t).Due
	}
}

// timesDue counts the sweeps of so many minutes that would wake a service.
func timesDue(sweep func(int) []string, service record.Service, minutes int) (n int) {
	for minute := range minutes {
		if slices.Contains(sweep(minute), service.Name) {
			n++
		}
	}
	return n
}

func TestSweepFindsARequestThatTheListingLacks(t *testing.T) {
	w := newWorld(t, shop, sim.Options{})
	w.StaleListings(func(string) bool { return true })
	w.Request(api, "v1")
	rig.Equal(t, timesDue(sweeper(t, w.Sim), api, 4), 4)
}

func TestServiceWithNoSpecIsNotDueEveryMinute(t *testing.T) {
	w := released(t, api)
	stray := dev.Service("stray")
	w.LoseEvents(func(sandbox.Event) bool { return true })
	w.Put(stray.Parameter(record.FreezeRecord), "by hand")
	w.DeleteParameter(api.Parameter(record.SpecRecord))
	for _, attention := range []string{"", "The spec is missing."} {
		status := w.Status(api)
		status.Attention = attention
		rig.Must(w.Store.Swap(ctx, api, status))(t)
		for _, service := range []record.Service{api, stray} {
			if n := timesDue(sweeper(t, w.Sim), service, 30); n == 0 || n > 15 {
				t.Errorf("%s was due in %d of 30 minutes", service.Name, n)
			}
		}
	}
}

// The sweep reads only parameters, so this environment needs no stacks.
func TestSweepOfALargeEnvironmentMissesNothing(t *testing.T) {
	s := sim.New(t, sim.Options{})
	_, services := fleet(100)
	var roster record.Roster
	for _, service := range services {
		roster.Services = append(roster.Services, service.Name)
		s.Put(service.Parameter(record.AdmittedImage), record.NoImage)
	}
	s.Put(dev.Roster(), roster.Encode())
	left, sweep := dev.Service("left"), sweeper(t, s)
	s.Put(left.Parameter(record.SpecRecord), "{}")
	s.Put(left.Parameter(record.AdmittedImage), record.NoImage)
	s.Put(dev.Path()+"/holds/one", "{}")

	s.Request(services[99], "v1")
	rig.Equal(t, timesDue(sweep, services[99], 8), 8)
	rig.Equal(t, timesDue(sweep, dev.Service("holds"), 101), 0)

	s.Put(services[98].Parameter(record.AdmittedImage), "by-hand")
	s.Put(services[50].Parameter(record.FreezeRecord), "by hand")
	s.Request(left, "v1")
	for _, service := range []record.Service{services[98], services[50], left} {
		if timesDue(sweep, service, 4) == 0 {
			t.Errorf("%s was not due within four minutes", service.Name)
		}
	}

	for range 4 { // whichever minute a freeze falls in
		s.Advance(time.Minute)
		s.Put(dev.Freeze(), "by hand")
		rig.Equal(t, len(sweep(0)), 101)
	}
}
