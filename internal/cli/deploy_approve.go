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

// A proposal is a plan, and the work that would carry it out.
type proposal struct {
	plan   plan.Plan
	work   deploy.Work
	caller string
}

// propose compares the deploy's assembly with what is deployed now.
func (v *deployVerb) propose(ctx context.Context) (proposal, error) {
	in, err := v.survey(ctx, v.choice)
	if err != nil {
		return proposal{}, err
	}
	p := plan.Compute(in)
	work, err := deploy.Choose(v.env, v.choice.Stacks, in, p, v.imageOf)
	if err == nil {
		err = work.CheckRecorded(ctx, v.aws, in.Live)
	}
	return proposal{deploy.AsDeployed(p, v.imageOf), work, in.Live.Caller}, err
}

// approve prints a plan, and returns nil if it may be deployed. Some stacks may have been deployed for an earlier one.
func (v *deployVerb) approve(ctx context.Context, p proposal, deployed []string) error {
	if !v.json {
		planview.Text(v.Stdout, p.plan)
	}
	if err := v.refuseBlockers(p.plan); err != nil || len(p.work.Names()) == 0 || v.yes {
		return err
	}
	if !v.Interactive {
		return cannot("nothing was deployed, since there is no terminal at which to ask for confirmation").then("To deploy without being asked, add --yes.")
	}
	if v.json {
		planview.Text(v.Stderr, p.plan)
	}
	fmt.Fprint(v.Stderr, term.Safe("Deploy "+list(p.work.Names())+"? [y/N] "))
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
	for _, danger := range p.Dangers { // again, since a long plan buries them
		if slices.Contains(kinds, danger.Kind) {
			stopped = stopped.then(strings.TrimSuffix(danger.Text+": "+danger.Command, ": "))
		}
	}
	return stopped.then("To deploy anyway, add: --allow " + strings.Join(kinds, ","))
}
