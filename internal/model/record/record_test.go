package record

import (
	"strings"
	"testing"
	"time"
)

func TestStatusAlwaysFitsAParameter(t *testing.T) {
	hostile := strings.Repeat("{{\x01é}}", 2000)
	image := strings.Repeat("r", 183) + "@sha256:" + strings.Repeat("a", 64) // as long as ECS allows
	now := time.Now()
	r := Release{
		ID: NewID(1000, now), State: Superseded, Image: image, Leaves: image, Intent: Rollback, EndedAt: now,
		Reason: hostile, Requested: hostile, RequestedBy: hostile, Note: hostile,
		PreReleaseTask: strings.Repeat("a", 32), FailedTask: strings.Repeat("a", 32), FailedContainer: "app",
	}
	waiting := Release{ID: r.ID, State: Waiting, Image: image, Leaves: image, Reason: hostile, Requested: hostile, RequestedBy: hostile, Note: hostile}
	value := Status{
		Release: waiting, Next: waiting, Ended: waiting, Checked: r.ID, Good: image, Attention: hostile, Notice: Notice{hostile, now}, MovedAt: now,
		Active:  Rollout{Release: r, Attempt: Attempt{"holdfast-1800000000-1000", now, 1}, TaskDefinition: strings.Repeat("f", 120)},
		StackID: strings.Repeat("s", 200),
	}.Encode()
	if len(value) > MaxBytes || strings.Contains(value, "{{") {
		t.Fatalf("Parameter Store would refuse these %d bytes: %s", len(value), value)
	}
	if got, err := Decode[Status](value); err != nil || got.Active.Image != image || !strings.HasPrefix(got.Reason, "{{") {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestStatusStartsWithTheFieldsThatScriptsRead(t *testing.T) {
	got := Status{Release: Release{ID: ID{Version: 7}, State: Failed, Image: "r@d", Reason: "why"}, Good: "r@g"}.Encode()
	if want := `{"format":1,"release":7,"state":"failed","image":"r@d","reason":"why","good":"r@g",`; !strings.HasPrefix(got, want) {
		t.Errorf("got %s; want it to start %s", got, want)
	}
}

func TestRecordFromANewerBuildIsRead(t *testing.T) {
	got, err := Decode[Status](`{"format":9,"release":3,"state":"succeeded","novel":{"a":1}}`)
	if err != nil || got.Version != 3 || got.State != Succeeded {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRequestsSurviveEncoding(t *testing.T) {
	for _, want := range []Request{{Image: "v1"}, {Format: Format, Image: "r@d", Intent: Rollback, Leaves: "r@e", Note: "{{oops}}"}} {
		if got, err := ParseRequest(want.Encode()); err != nil || got != want {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
	for _, value := range []string{`{"image":`, `{"image":"v1","intent":"adoption"}`} {
		if _, err := ParseRequest(value); err == nil {
			t.Errorf("%s was accepted", value)
		}
	}
}

func TestRequestAfterADeletionComesLater(t *testing.T) {
	now := time.Now()
	if old, fresh := NewID(40, now), NewID(1, now.Add(time.Second)); !fresh.After(old) || old.After(fresh) || fresh.Is(NewID(1, now)) {
		t.Error("ids are compared by version alone")
	}
}
