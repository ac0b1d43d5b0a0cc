package record

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// bounded makes the longest value of each text field that the controller or AWS makes, with nothing that compresses better
// than it must. Every other field, also one that is added later, is filled with what outsiders may write.
var bounded = map[string]func() string{
	"Image": longestImage, "Good": longestImage, "StackID": func() string { return letters(240) }, "Token": just("holdfast-1800000000-100000"),
	"State": just(Superseded), "Outcome": just(Superseded), "Intent": just(Rollback), "GoodProof": just(Crashing),
	"GoodTest": just(Succeeded), "Crashes": just(letters(13 + MaxName)), "Stage": just(AwaitingDeploy), "PauseID": just(letters(10)),
	"ID": just(letters(10)), "Key": func() string { return digits(16) }, "Template": func() string { return digits(12) }, "GatesFor": just(letters(10)),
	"PreReleaseTask": taskID, "PostReleaseTask": taskID, "FailedTask": taskID, "TaskDefinition": just(letters(125)), "TaskCluster": just(letters(100)),
	"Services": func() string { return string(longestSetOf(longestSet / (MaxName + 3)).Services) },
}

func just[T ~string](text T) func() string { return func() string { return string(text) } }
func letters(n int) string                 { return drawn("abcdefghijklmnopqrstuvwxyz", n) }
func digits(n int) string                  { return drawn("0123456789abcdef", n) }
func taskID() string                       { return digits(32) }

func drawn(alphabet string, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[rand.IntN(len(alphabet))]
	}
	return string(text)
}

// longestImage is as long as ECS allows, with three released sidecars. Only its digests differ from call to call.
func longestImage() string {
	return fmt.Sprintf(longestBundle, digits(64), digits(64), digits(64), digits(64))
}

func longestSetOf(services int) Set {
	var names []string
	for range services {
		names = append(names, letters(MaxName))
	}
	set, _ := NewSet(letters(64), names)
	set, _ = set.keyed()
	return set
}

var (
	longestBundle = letters(183) + "@sha256:%s " + letters(MaxName) + "=sha256:%s " + letters(MaxName) + "=sha256:%s " + letters(MaxName) + "=sha256:%s"
	hostile       = rapid.Custom(func(t *rapid.T) string {
		piece := rapid.SampledFrom([]string{"\x01", "{{", "}}", `"`, "é", "\xff", "\u2028", "a", ""}).Draw(t, "piece")
		size := rapid.SampledFrom([]int{0, 1, 300, MaxBytes}).Draw(t, "bytes")
		if piece == "" {
			return letters(size)
		}
		return strings.Repeat(piece, size/len(piece))
	})
)

func fill(t *rapid.T, v reflect.Value, name string) {
	switch text, ok := bounded[name]; {
	case name == "Packed":
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).Add(rand.N(time.Hour).Round(time.Millisecond))))
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			fill(t, value, field.Name)
		}
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 11, 11))
		for i := range v.Len() {
			fill(t, v.Index(i), name)
		}
	case v.Kind() == reflect.Map:
		entry := reflect.New(v.Type().Elem()).Elem()
		fill(t, entry, name)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf(hostile.Draw(t, name)), entry)
	case v.Kind() == reflect.String && ok:
		v.SetString(text())
	case v.Kind() == reflect.String:
		v.SetString(hostile.Draw(t, name))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.SetInt(math.MaxInt16)
	}
}

func TestNoRequestCanBlockAWrite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var status Status
		var proven Proven
		fill(t, reflect.ValueOf(&status).Elem(), "")
		fill(t, reflect.ValueOf(&proven).Elem(), "")
		status.Image = status.Next.Image // the top level repeats one of the others
		// A request that waits has run nothing, and each request has one intent.
		n := status.Next
		status.Next = Release{ID: n.ID, State: n.State, Image: n.Image, Reason: n.Reason, Requested: n.Requested, RequestedBy: n.RequestedBy,
			Intent: n.Intent, Leaves: n.Leaves, Note: n.Note, PauseID: n.PauseID, Pairing: n.Pairing, Set: n.Set, Origin: n.Origin}
		status.Pauses, status.Cancels, status.Active.Cancels, status.Ended.Cancels = status.Pauses[:MostPauses], 0, 0, 0
		status.Crashes = status.Crashes[:MostCrashes]
		// A trial has only an id and an image of its own, and runs while no release is active.
		onTrial := status
		onTrial.Trial, onTrial.Active, status.Trial = status.Active, Rollout{}, Rollout{}
		onTrial.Trial.Progress = Progress{}
		// No release is committed until the last one's ending has been announced, so one that ends beside it has run nothing.
		e, ran := &status.Ended, status.Ended
		e.PreReleaseTask, e.PostReleaseTask, e.FailedTask, e.Settings = "", "", "", Settings{}
		onTrial.Ended = *e
		ending := status
		ending.Active, ending.Ended = Rollout{}, ran
		for _, value := range []string{status.Encode(), onTrial.Encode(), ending.Encode(), ran.Encode(), proven.Encode()} {
			if len(value) > MaxBytes || strings.Contains(value, "{{") {
				t.Fatalf("Parameter Store would refuse these %d bytes: %s", len(value), value)
			}
		}
		got, err := Decode[Status](status.Encode())
		if err != nil || got.Active.Image != status.Active.Image || got.Active.Set.Key != status.Active.Set.Key || got.Active.Token != status.Active.Token || !got.Next.Is(status.Next.ID) {
			t.Fatalf("what the controller needs did not survive: %+v, %v", got, err)
		}
	})
}

func TestLargeSetWithThreeSidecarsAndTheLongestNamesLosesNothing(t *testing.T) {
	release := func(version int64, state State) Release {
		return Release{
			ID: NewID(version, time.Now()), State: state, Image: longestImage(), Requested: digits(40), Set: longestSetOf(20),
			RequestedBy: "arn:aws:sts::123456789012:assumed-role/" + letters(64) + "/ci", Reason: "waiting for " + letters(MaxName),
			Origin: Origin{Commit: digits(40), Source: "https://github.com/acme/shop", Run: "https://github.com/acme/shop/actions/runs/123456789"},
		}
	}
	ended := release(3, Superseded)
	if got, err := Decode[Release](ended.Encode()); err != nil || got.Set != ended.Set || got.Image != ended.Image || got.Origin != ended.Origin {
		t.Errorf("the history has %+v, %v", got, err)
	}
	next := release(4, Waiting)
	status := Status{Release: next, Next: next, Ended: ended, Good: longestImage(), StackID: letters(240)}
	status.Active = Rollout{Release: release(2, RollingOut), TaskDefinition: letters(125), TaskCluster: letters(100)}
	value := status.Encode()
	got, err := Decode[Status](value)
	status.Next.Set, status.Active.Set = Set{Key: next.Set.Key}, Set{Key: status.Active.Set.Key} // the requests have the members
	if err != nil || len(value) > MaxBytes || got.Next != status.Next || got.Active.Release != status.Active.Release || got.Good != status.Good {
		t.Errorf("%d bytes gave %+v, %v", len(value), got, err)
	}
}
