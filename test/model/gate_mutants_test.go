package model

import (
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/engine/machine"
)

func TestEachRuleOfTheGatesKeepsAPromise(t *testing.T) {
	var (
		good, running, badMigration = next(deployImage, 0), next(deployImage, 6), next(deployImage, 5)
		hanging                     = next(deployImage, 7)
		otherSettings               = move{After: long, Kind: deploy, N: newVariable, Upon: imageAdmitted}
		byHand                      = move{Kind: cancelByHand}
		toFirst                     = move{After: long, Kind: rollBack, N: 3, Upon: machine.RollingOut}
	)
	for rule, c := range map[string]struct {
		moves  []move
		breaks promise
	}{
		"comes-with-deploy":                  {[]move{running}, arriveTogether},
		"gates-cannot-be-removed":            {[]move{good, {Kind: denyCalls, N: 1}, {After: 2 * long, Kind: deployImage}, next(scale, 0), next(scale, 0)}, settles},
		"stack-free-for-deploy":              {[]move{good}, oneTrueEnding},
		"gates-differ":                       {[]move{good}, settles},
		"gates-no-longer-kept":               {[]move{good, upon(imageAdmitted, cancel)}, gatesGo},
		"update-at-gate-for-no-release":      {[]move{good, otherSettings}, gatesAnswer},
		"deploy-gone-after-admission":        {[]move{good, upon(machine.AwaitingDeploy, killDeploy)}, settles},
		"update-failed-before-gates":         {[]move{good, upon(updateBegan, cancelByHand)}, oneTrueEnding},
		"no-update-at-gate":                  {[]move{good}, oneTrueEnding},
		"spec-lost-at-gate":                  {[]move{good, upon(gateReached, deleteSpec)}, oneTrueEnding},
		"other-update-at-gate":               {[]move{good, otherSettings}, arriveTogether},
		"rollback-brings-nothing-back":       {[]move{good, good, good, good, good, good, next(deployBack, 7)}, arriveTogether},
		"deploy-needs-migration":             {[]move{good}, migratesOnce},
		"deploy-needs-no-migration":          {[]move{next(deployBack, 0)}, gatesAnswer},
		"stack-rolled-back-before-migration": {[]move{good, upon(machine.MigratingAtGate, killController), byHand}, arriveTogether},
		"cancelled-during-gate-migration":    {[]move{hanging, {After: 2 * time.Minute, Kind: cancel}}, cancelEnds},
		"gate-migration-unregistered":        {[]move{good}, gatesAnswer},
		"gate-migration-unstarted":           {[]move{good}, gatesAnswer},
		"gate-migration-overdue":             {[]move{hanging}, gatesAnswer},
		"gate-migration-stopped":             {[]move{hanging}, gatesAnswer},
		"gate-migration-failed":              {[]move{badMigration}, gatesAnswer},
		"gate-migration-finished":            {[]move{good}, gatesAnswer},
		"first-gate-passed":                  {[]move{good}, oneTrueEnding},
		"first-gate-refuses-signal":          {[]move{good, {Kind: denyCalls}, {After: 3 * long, Kind: scale}}, gatesAnswer},
		"stack-rolled-back-during-check":     {[]move{good, upon(machine.Checking, killController), byHand}, arriveTogether},
		"rolled-out-at-gate":                 {[]move{good}, arriveTogether},
		"second-gate-passed":                 {[]move{good}, gatesAnswer},
		"second-gate-refuses-signal":         {[]move{good, upon(machine.Checking, denyCalls), {After: 3 * long, Kind: scale}}, gatesAnswer},
		"stopped-after-pass":                 {[]move{good, upon(machine.Concluding, killController), {Kind: cancel}}, cancelEnds},
		"last-gate-reached":                  {[]move{good}, gatesAnswer},
		"last-gate-passed":                   {[]move{good}, gatesAnswer},
		"last-gate-refuses-signal":           {[]move{good, upon(machine.Completing, denyCalls), {After: 3 * long, Kind: scale}}, gatesAnswer},
		"stack-rolled-back-after-pass":       {[]move{good, upon(machine.Completing, cancelByHand)}, arriveTogether},
		"update-completing":                  {[]move{good}, arriveTogether},
		"update-completed":                   {[]move{good}, settles},
		"request-uncompared":                 {[]move{good, next(releaseGood, 0), toFirst}, oneTrueEnding},
		"request-mismatched":                 {[]move{good, next(releaseGood, 0), toFirst}, oneTrueEnding},
		"queued-uncompared":                  {[]move{good, upon(machine.Completing, rollBack)}, arriveTogether},
		"queued-mismatched":                  {[]move{good, upon(machine.Completing, rollBack)}, arriveTogether},
		"mismatch-mended":                    {[]move{good, next(releaseGood, 0), next(rollBackAlone, 3), next(deploy, original)}, mismatchEnds},
	} {
		t.Run(rule, func(t *testing.T) {
			t.Parallel()
			wantHistoryBrokenOnlyBy(t, machine.Rules.Without(rule).Decide, c.breaks, history{Moves: c.moves})
		})
	}

	t.Run("gate-just-reached", func(t *testing.T) {
		wantHistoryBrokenOnlyBy(t, machine.Rules.Without("gate-just-reached").Decide, oneTrueEnding,
			history{Faults: faults{Stale: 100}, Moves: []move{good, next(scale, 0)}})
	})
	t.Run("the gates before the image", func(t *testing.T) {
		wantHistoryBrokenOnlyBy(t, func(w machine.World) machine.Step {
			step := machine.Decide(w)
			step.GatesFirst = false
			return step
		}, arriveTogether, history{Moves: []move{good, otherSettings, {After: time.Minute, Kind: scale}}})
	})
}
