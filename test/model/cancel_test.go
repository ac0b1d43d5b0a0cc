package model

import (
	"math"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/engine/machine"
)

// One pass ends the cancelled release and starts the next. The pass after it judges the cancel, and may read a
// history that does not show that ending yet.
func TestHistoryJudgesACancelOnAStaleRead(t *testing.T) {
	wantKept(t, history{
		Shape:  worker,
		Faults: faults{Seed: math.MaxUint64, Crash: 2, LostAnswer: 2, RepeatedEvent: 10, Stale: 80},
		Moves: []move{
			{After: 5 * time.Second, Kind: releaseGood, Upon: machine.RestoringToFail},
			{After: 5 * time.Second, Kind: holdAtZero, Upon: machine.AwaitingDeploy},
			{After: 30 * time.Second, Kind: park, N: 5},
			{After: 12 * time.Second, Kind: releaseGood, N: 2, Upon: machine.Checking},
			{After: 2 * time.Second, Kind: releaseBadTask, N: 7, Upon: machine.Migrating},
			{After: 70 * time.Second, Kind: park, N: 3, Upon: machine.Finishing},
			{After: 12 * time.Second, Kind: cancel, Upon: machine.Migrating},
			{After: 2 * time.Second, Kind: releaseCrash, N: 2, Upon: machine.Finishing},
		},
	})
}
