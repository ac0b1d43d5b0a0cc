package cli

import (
	"testing"

	"github.com/holdfast/holdfast/internal/cloud/live"
	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestJobsCarryTheTagsOfTheServicesTasks(t *testing.T) {
	const job = "\n    jobs: {report: {schedule: 'cron(30 * * * ? *)', command: [report]}}"
	for _, settings := range []string{"propagateTags: service", "propagateTags: none", "managedTags: false"} {
		t.Run(settings, func(t *testing.T) {
			w := newWorld(t, rig.Edit(t, tagged, "tags: {team: shop}", "tags: {team: shop}\n    "+settings+job))
			rig.Equal(t, w.Release(web, "v1").State, record.Succeeded)
			w.until(0, 35)
			w.asOperator().holdfast(0, "run web --env dev --job report")
			w.WantNothingUnmodelled()
			scheduled := w.endedTasks(live.FamilyOf(*w.Service(web.StackName()).TaskDefinition))
			rig.Equal(t, len(scheduled), 1)
			for _, task := range append(scheduled, w.endedTasks(web.RunFamily())[0]) {
				rig.Equal(t, tagsByKey(task.Tags), w.oneOffTags(0))
			}
		})
	}
}
