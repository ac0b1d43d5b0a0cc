package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/ops/preview"
	"github.com/holdfast/holdfast/internal/ops/status"
	"github.com/holdfast/holdfast/internal/text/term"
)

// reportOnAll reads the census's services, and those copies in free slots that need attention.
func (s *scope) reportOnAll(ctx context.Context, c census) (status.Report, error) {
	troubled, err := c.slots.Troubled(ctx, s.store, s.env)
	if err != nil {
		return status.Report{}, err
	}
	services, err := s.read(ctx, slices.Sorted(slices.Values(slices.Concat(c.names, troubled))), anyService)
	if err != nil {
		return status.Report{}, err
	}
	return s.report(ctx, services, status.Reader{Slots: c.slots})
}

// remarksOnSlots says who has each slot, and how many are free, as rows of a name, a label and a text.
func remarksOnSlots(report status.Report) (rows [][]string) {
	for _, p := range report.Previews {
		label := "preview"
		if p.State == preview.Stuck {
			label = "attention"
		}
		rows = append(rows, []string{"slot " + record.SlotName(p.Slot), label, describePreview(p)})
	}
	if n := report.Slots; n.All > 0 {
		rows = append(rows, []string{"(slots)", "free", fmt.Sprintf("%d of %d", n.Free, n.All)})
	}
	return rows
}

func describePreview(p status.Preview) string {
	text := cmp.Or(p.Name, "a preview with no name") + " is " + string(p.State)
	if !p.ExpiresAt.IsZero() {
		return text + ", and expires at " + when(p.ExpiresAt)
	}
	return text + ": " + p.Reason
}

// copyInFull returns the rows that only a copy has.
func copyInFull(s status.Service) [][]string {
	if !s.Copy.Exists() {
		return nil
	}
	slot := "of " + s.Copy.Of + ", in the slot " + record.SlotName(s.Copy.Slot)
	if s.Preview.Slot == 0 {
		return [][]string{{"copy", slot + ", which no preview has"}}
	}
	return [][]string{{"copy", slot}, {"preview", describePreview(s.Preview)}}
}

// withoutLeftovers takes the copies that have left the app out of a report, and returns one remark on them all.
func withoutLeftovers(report status.Report, commands term.Commands) (status.Report, [][]string) {
	var names []string
	var steps []string
	hasStacks := false
	report.Services = slices.DeleteFunc(slices.Clone(report.Services), func(s status.Service) bool {
		if s.IsLeftover() {
			names, hasStacks = append(names, s.Service), hasStacks || s.StackStatus != ""
			for _, command := range s.Remove {
				if step := strings.ReplaceAll(command, "/"+s.Service+"/", "/$copy/"); !slices.Contains(steps, step) {
					steps = append(steps, step)
				}
			}
		}
		return s.IsLeftover()
	})
	if names == nil {
		return report, nil
	}
	next, command := "To remove their parameters, run:", "for copy in "+term.Command(names...)+"; do "+strings.Join(steps, "; ")+"; done"
	if hasStacks { // one may import from another, and only the plan knows which
		next, command = "For the command that deletes their stacks, run:", "npx cdk synth --quiet && "+commands.Holdfast("plan")
	}
	return report, about("(copies)", [][]string{{"removed", "no longer in the app: " + few(names) + ". " + next}, {"", command}})
}
