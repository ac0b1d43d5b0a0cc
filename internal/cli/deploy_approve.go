package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/ops/deploy"
	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/internal/review/planview"
	"github.com/holdfast/holdfast/internal/text/term"
)

// approve prints a plan, and returns nil if it may be deployed. Some stacks may have been deployed for an earlier one.
func (v *deployVerb) approve(ctx context.Context, p deploy.Proposal, deployed []string) error {
	if !v.json {
		planview.Text(v.Stdout, p.Plan)
	}
	if err := v.refuseBlockers(p.Plan); err != nil || len(p.Work.Names()) == 0 || v.yes {
		return err
	}
	if !v.Interactive {
		return cannot("nothing was deployed, since there is no terminal at which to ask for confirmation").then("To deploy without being asked, add --yes.")
	}
	if v.json {
		planview.Text(v.Stderr, p.Plan)
	}
	fmt.Fprint(v.Stderr, term.Safe("Deploy "+stacksIn(p.Plan, p.Work.Names())+"? [y/N] "))
	answer, _ := readUntilDone(ctx, func() ([]byte, error) { return v.answers.ReadBytes('\n') }) // none is no
	if slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return nil
	} else if len(deployed) > 0 {
		return no("nothing more was deployed")
	}
	return no("nothing was deployed")
}

func (v *deployVerb) refuseBlockers(p plan.Plan) error {
	kinds := deploy.Blockers(p, v.allow)
	if len(kinds) == 0 {
		return nil
	}
	stopped := no("the plan has an unsafe change, or would reset an image or a count, so the services were not deployed")
	for _, danger := range planview.Fold(p, deploy.Unsafe(p)) { // again, since a long plan buries them
		if slices.Contains(kinds, danger.Kind) {
			stopped = stopped.then(strings.TrimSuffix(danger.String()+": "+danger.Command, ": "))
		}
	}
	return stopped.then("To deploy anyway, add: --allow " + strings.Join(kindNames(kinds), ","))
}

// stacksIn lists some of a plan's stacks, and counts the copies among them.
func stacksIn(p plan.Plan, names []string) string {
	return strings.Join(p.Brief(slices.Compact(slices.Sorted(slices.Values(names)))), ", ")
}

// kindNames spells kinds as --allow takes them.
func kindNames(kinds []plan.Kind) (names []string) {
	for _, kind := range kinds {
		names = append(names, string(kind))
	}
	return names
}
