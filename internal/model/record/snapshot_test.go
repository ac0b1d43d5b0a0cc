package record

import (
	"strings"
	"testing"
)

func TestSnapshotIsTheFirstToGiveUpItsRoom(t *testing.T) {
	without := Status{Attention: strings.Repeat("a", 3000)}
	with := without
	with.Snapshot = Snapshot{Stamp: "1", Processes: map[string]ProcessSnapshot{"": {URL: strings.Repeat("u", 2000)}}}
	if with.Encode() != without.Encode() {
		t.Errorf("got %s", with.Encode())
	}
}

func TestVersionTakesNoRoomThatTheServicesNeed(t *testing.T) {
	full := Roster{Services: []string{""}}
	full.Services[0] = strings.Repeat("a", MaxBytes-len(full.Encode()))
	full.Version = "v1.2.3"
	if size := len(full.Encode()); size != MaxBytes {
		t.Errorf("it takes %d bytes", size)
	}
}
