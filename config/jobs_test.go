package config_test

import (
	"testing"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestJobWhoseRunsCanPileUpGetsAWarning(t *testing.T) {
	for job, want := range map[string][]string{
		"schedule: rate(1 minute)":                       {"no timeout", "overlap: skip", "a timeout of at most 1m"},
		"schedule: rate(5 minutes), timeout: 6m":         {"j.timeout", "overlap: skip", "a timeout of at most 5m"},
		"schedule: 'cron(0 1,23 * * ? *)', timeout: 3h":  {"j.timeout", "a timeout of at most 2h"},
		"schedule: 'cron(0 0,12 * * ? *)'":               {"a timeout of at most 12h"},
		"schedule: 'cron(0 3 * * ? *)'":                  nil,
		"schedule: rate(5 minutes), timeout: 5m":         nil,
		"schedule: rate(1 minute), overlap: skip":        nil,
		"schedule: rate(1 minute), overlap: allow":       nil,
		"schedule: 'cron(0 3 1 1 ? 2099)', timeout: 72h": nil,
	} {
		text := withAPI("jobs: {j: {command: [j], " + job + "}}")
		warnings := rig.Must(config.Parse("holdfast.yaml", []byte(text)))(t).Warnings()
		if rig.Equal(t, len(warnings), min(len(want), 1)); want != nil {
			rig.Contains(t, warnings[0].String(), want...)
		}
	}
}

func TestOverlapTakesOnlyItsChoices(t *testing.T) {
	_, err := config.Parse("holdfast.yaml", []byte(withAPI("jobs: {j: {command: [j], schedule: rate(1 minute), overlap: queue}}")))
	rig.Refused(t, err, "j.overlap", "allow, skip")
}
