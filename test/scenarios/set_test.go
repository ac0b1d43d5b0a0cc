package scenarios

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/cloud/store"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
	"github.com/holdfast/holdfast/test/harness/sim"
	"github.com/holdfast/holdfast/test/sandbox"
)

// inSet writes a request for each service, and returns their ids.
func inSet(s *sim.Sim, id, image string, services ...record.Service) (versions []int64) {
	var names []string
	for _, service := range services {
		names = append(names, `"`+service.Name+`"`)
	}
	for _, service := range services {
		versions = append(versions, s.Request(service, fmt.Sprintf(`{"image": %q, "set": {"id": %q, "services": [%s]}}`, image, id, strings.Join(names, ","))))
	}
	return versions
}

func TestSetGoesOutOrBackWithNoSweep(t *testing.T) {
	w := newWorld(t, shop, sim.Options{})
	w.LoseEvents(isSweep)
	ids := inSet(w.Sim, "c1", "v1", worker, api)
	rig.Equal(t, w.ends(api, ids[1], record.Succeeded).Set.Services.String(), "api, worker")
	w.ends(worker, ids[0], record.Succeeded)

	w.push("v2-badtask")
	updates := w.count("cloudformation:UpdateStack")
	ids = inSet(w.Sim, "c2", "v2-badtask", api, worker)
	w.ends(api, ids[0], record.Failed, says.SetFailedIn("worker"), says.TaskFailed(says.PreRelease))
	rig.Equal(t, w.count("cloudformation:UpdateStack"), updates)

	w.push("v3-crash")
	w.Request(api, `{"image": "v3", "set": {"id": "c3", "services": ["api", "worker"]}}`)
	w.Request(worker, `{"image": "v3-crash", "set": {"id": "c3", "services": ["worker", "api", "api"]}}`)
	w.ends(api, 3, record.Failed, says.SetFailedIn("worker"))
	w.holds(api, w.v1, 2)
	w.holds(worker, w.v1, 1)
}

func TestSetWithAMemberMissingFailsAfterTwoMinutes(t *testing.T) {
	w := released(t, api)
	const request = `{"image": "v2", "set": {"id": "c2", "services": ["api", "worker"]}}`
	r := w.ends(api, w.Request(api, request), record.Failed, says.SetFailedIn("worker"), "missing", "2m0s")
	if took := r.EndedAt.Sub(r.RequestedAt) - record.SetWindow; took < 0 || took > 2*record.SpreadTime {
		t.Errorf("it ended %s after the two minutes", took)
	}
	w.ends(worker, w.Request(worker, request), record.Failed)
	rig.Equal(t, w.count("ecs:RunTask"), 0)
}

// A set of 26 has 18 seconds more than the two minutes.
func TestLargeSetHasLongerToBeWritten(t *testing.T) {
	config, services := fleet(26)
	s := sim.Deployed(t, config)
	var names []string
	for _, service := range services {
		s.Push("shop/"+service.Name, "v1")
		names = append(names, service.Name)
	}
	lastWrittenAfter := func(id string, delay time.Duration) record.Release {
		request := record.Request{Image: "v1", Set: rig.Must(record.NewSet(id, names))(t)}.Encode()
		for _, service := range services[1:] {
			s.Request(service, request)
		}
		s.Advance(delay)
		return s.Await(services[0], s.Request(services[0], request))
	}
	late := lastWrittenAfter("late", 140*time.Second)
	rig.Equal(t, late.State, record.Failed)
	rig.Contains(t, late.Reason, "missing", "2m18s")
	rig.Equal(t, lastWrittenAfter("in-time", 135*time.Second).State, record.Succeeded)
}

func TestMalformedSetIsRejectedWithItsFix(t *testing.T) {
	w := released(t, api)
	for set, fix := range map[string]string{
		`"set": {"id": "a b", "services": ["api"]}`:                      "letters, digits",
		`"set": {"id": "c2"}`:                                            "lists no services",
		`"set": {"id": "c2", "services": ["api", "../x"]}`:               "not a usable name",
		`"set": {"id": "c2", "services": ["worker"]}`:                    "does not list api",
		`"set": {"id": "c2", "services": ["api"]}, "intent": "rollback"`: "never part of a set",
		`"sets": {"id": "c2", "services": ["api", "worker"]}`:            `unknown field "sets"`,
		`"set": "c2"`: "not a valid record",
	} {
		w.ends(api, w.Request(api, `{"image": "v1", `+set+`}`), record.Rejected, fix)
	}
}

func TestSetsIDCanBeUsedAgainOnceItsVerdictIsGone(t *testing.T) {
	w := newWorld(t, shop, sim.Options{})
	w.ends(worker, inSet(w.Sim, "ci", "v1", api, worker)[1], record.Succeeded)
	w.ends(worker, inSet(w.Sim, "ci", "v2", api, worker)[1], record.Failed, "an id of its own")
	w.minutes(12)
	w.ends(worker, inSet(w.Sim, "ci", "v2", api, worker)[1], record.Succeeded)
	w.holds(api, w.v2, 2)
}

func TestSetOfTwentyServicesWithTheLongestNames(t *testing.T) {
	config, services := fleet(20)
	s := sim.Deployed(t, config)
	for _, service := range services {
		s.Push("shop/"+service.Name, "v1")
		s.Push("shop/"+service.Name, "v2")
	}
	// The second waits behind the first, with a note that leaves the status no room for the members.
	calls := controllerCalls(s, func() {
		inSet(s, strings.Repeat("1", 64), "v1", services...)
		s.Reaches(services[0], record.RollingOut)
		s.Throttle(true)
		set := record.Set{ID: strings.Repeat("2", 64), Services: s.Status(services[0]).Active.Set.Services}
		for _, service := range services {
			request := record.Request{Image: "v2", Set: set, Note: strings.Repeat("<\x01", 150)}
			rig.Must(store.New(s.Patient(sandbox.Caller{})).Request(ctx, service, request))(t)
		}
		s.Throttle(false)
		for _, service := range services {
			for version := range int64(2) {
				r := s.Await(service, version+1)
				rig.Equal(t, fmt.Sprint(r.State, len(r.Set.Members()), len(r.Set.ID)), fmt.Sprint(record.Succeeded, 20, 64))
			}
		}
	})
	t.Log(calls/2/len(services), "calls for each member")
	rig.Equal(t, len(s.Errors), 0)
}

func TestSetThatCannotStartReplacesNoWaitingRequest(t *testing.T) {
	for name, workers := range map[string]string{"half written": "", "rejected in one": "missing"} {
		t.Run(name, func(t *testing.T) {
			w := released(t, api)
			w.Put(dev.Pause("h"), record.Pause{ID: "h", Services: []string{"api"}, Lease: 240}.Encode())
			waiting := w.Request(api, "v2")
			w.Advance(10 * time.Second)
			const request = `{"image": %q, "set": {"id": "c3", "services": ["api", "worker"]}}`
			member := w.Request(api, fmt.Sprintf(request, "v3"))
			if w.Advance(20 * time.Second); workers != "" {
				w.Request(worker, fmt.Sprintf(request, workers))
			}
			w.ends(api, member, record.Failed, says.SetFailedIn("worker"))
			w.ends(api, waiting, record.Succeeded)
		})
	}
}

func TestWholeSetReplacesTheOneThatWaitsAtOnce(t *testing.T) {
	w := newWorld(t, shop, sim.Options{})
	w.LoseEvents(isSweep)
	inSet(w.Sim, "c1", "v1", api, worker)
	w.Reaches(api, record.RollingOut)
	inSet(w.Sim, "c2", "v2", api, worker)
	w.Advance(3 * time.Second)
	inSet(w.Sim, "c3", "v3", api, worker)
	w.Advance(prompt)
	rig.Equal(t, w.Status(api).Next.Version+w.Status(worker).Next.Version, 6)
	w.ends(worker, 3, record.Succeeded)
	w.holds(api, w.v3, 2)
}

func TestRequestsThatWereOpenEndThoughTheStatusIsDeleted(t *testing.T) {
	w := released(t, api)
	w.ends(worker, w.Request(worker, "v1"), record.Succeeded)
	w.push("v2-hangtask")
	member := inSet(w.Sim, "c2", "v2-hangtask", api, worker)[0]
	w.Reaches(worker, record.Preparing)
	queued := w.Request(api, "v3")
	w.ends(api, w.Request(api, "missing"), record.Rejected)
	w.Advance(10 * time.Second)
	w.DeleteParameter(api.Parameter(record.StatusRecord))
	w.ends(api, member, record.Failed, "was deleted")
	w.ends(api, queued, record.Failed, "was deleted")
	w.holds(api, w.v1, 2)
}
