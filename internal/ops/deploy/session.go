package deploy

import (
	"context"
	"errors"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/holdfast/holdfast/internal/ops/survey"
	"github.com/holdfast/holdfast/internal/review/plan"
	"github.com/holdfast/holdfast/internal/text/term"
)

// A Session is one holdfast deploy. It makes a plan, has it approved, and runs a [Deploy] of it.
// If someone else's deploy overtakes that plan, it starts again with a new one.
type Session struct {
	AWS    aws.Config
	Choice survey.Choice
	// Images holds the images to release with the deploy, by service.
	Images map[string]string
	// Allowed names the kinds of danger in spite of which to deploy.
	Allowed []string
	// Commands writes the command lines that a plan suggests.
	Commands term.Commands
	// Base is what each run starts from. The session sets its Work, By and Recheck.
	Base Deploy
	// Approve returns nil if a proposal may be deployed. Some stacks may have been deployed for an earlier one.
	Approve func(ctx context.Context, p Proposal, deployed []string) error
	// OnOutdated is called when an approved plan has been overtaken, before the next is put to Approve.
	OnOutdated func()
}

// A Proposal is a plan, and the work that would carry it out.
type Proposal struct {
	Plan plan.Plan
	Work Work

	caller string
}

// An Outcome is the last plan of a session, and what all of its runs have done.
type Outcome struct {
	Plan plan.Plan `json:"plan"`
	Result
}

// Propose compares the chosen stacks with what is deployed now.
func (s *Session) Propose(ctx context.Context) (Proposal, error) {
	in, err := survey.Read(ctx, s.AWS, s.Choice, s.Commands)
	if err != nil {
		return Proposal{}, err
	}
	in.Live.Images = s.Images
	p := plan.Compute(in)
	work, err := Choose(s.Choice.Environment, s.Choice.Stacks, in, p, s.Images)
	if err != nil {
		return Proposal{}, err
	}
	if err := work.checkRecorded(ctx, s.AWS, in.Live); err != nil {
		return Proposal{}, err
	}
	return Proposal{Plan: asDeployed(p, s.Images), Work: work, caller: in.Live.Caller}, nil
}

// CarryOut deploys a proposal, or the newer ones that overtake it, each once it has been approved.
func (s *Session) CarryOut(ctx context.Context, proposal Proposal) (Outcome, error) {
	outcome := Outcome{Result: Result{Deployed: []string{}}}
	for {
		outcome.Plan = proposal.Plan
		var err error
		if len(proposal.Work.Unsettled) > 0 {
			proposal, err = s.proposeOnceSettled(ctx, proposal)
			if err != nil {
				return outcome, err
			}
			continue
		}

		err = s.Approve(ctx, proposal, outcome.Deployed)
		if err != nil {
			return outcome, err
		}
		if len(proposal.Work.Names()) == 0 {
			return outcome, s.writeOutputs(ctx, proposal.Work)
		}
		approved := proposal
		var result Result
		result, proposal, err = s.run(ctx, approved)
		outcome.add(result)
		if err == nil {
			s.Images = nil // they have gone out
			outputsErr := s.writeOutputs(ctx, approved.Work)
			copies, err := s.deployCopies(ctx, approved)
			outcome.Deployed = append(outcome.Deployed, copies...)
			return outcome, errors.Join(outputsErr, err)
		}
		if !errors.Is(err, errOutdated) {
			return outcome, err
		}
		s.OnOutdated()
	}
}

// proposeOnceSettled waits for the updates on whose end a proposal depends, and then plans again.
func (s *Session) proposeOnceSettled(ctx context.Context, p Proposal) (Proposal, error) {
	d := s.Base
	if err := d.awaitStacks(ctx, p.Work.Unsettled); err != nil {
		return Proposal{}, err
	}
	return s.Propose(ctx)
}

// run deploys an approved proposal. It also returns the latest that it made on the way.
func (s *Session) run(ctx context.Context, approved Proposal) (_ Result, latest Proposal, err error) {
	d := s.Base
	d.Work, d.By = approved.Work, approved.caller
	d.Recheck = func(ctx context.Context, waited bool) (err error) {
		latest, err = s.Propose(ctx)
		if err != nil {
			return err
		}
		if isRiskier(latest.Plan, approved.Plan) {
			return errOutdated
		}
		return d.takeUp(latest.Work, waited)
	}
	err = d.Run(ctx)
	return d.Result, latest, err
}

// add takes a run's result. Of the earlier runs, only the stacks that they deployed still count.
func (o *Outcome) add(run Result) {
	earlier := slices.DeleteFunc(o.Deployed, func(stack string) bool { return slices.Contains(run.Deployed, stack) })
	o.Result = run
	o.Deployed = append(earlier, run.Deployed...)
}
