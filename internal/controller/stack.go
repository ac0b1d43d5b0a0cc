package controller

import (
	"context"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/holdfast/holdfast/internal/awsclient"
	"github.com/holdfast/holdfast/internal/live"
	"github.com/holdfast/holdfast/internal/record"
)

type stackUpdater struct {
	cfn  *cloudformation.Client
	live *live.Reader
}

// update has CloudFormation read the image parameter again, and change nothing else.
// The role, the tags and the notifications are kept by being left out.
func (u stackUpdater) update(ctx context.Context, stack live.Stack, token, image string) error {
	in := &cloudformation.UpdateStackInput{
		StackName:           &stack.ID,
		UsePreviousTemplate: aws.Bool(true),
		ClientRequestToken:  &token,
		Capabilities:        []types.Capability{types.CapabilityCapabilityIam, types.CapabilityCapabilityNamedIam},
	}
	for _, p := range stack.Parameters { // one that is left out would go back to its default
		parameter := types.Parameter{ParameterKey: p.ParameterKey, UsePreviousValue: aws.Bool(true)}
		if *p.ParameterKey == record.ReleasedParameter {
			parameter = types.Parameter{ParameterKey: p.ParameterKey, ParameterValue: aws.String(strconv.FormatBool(image != record.NoImage))}
		}
		in.Parameters = append(in.Parameters, parameter)
	}
	_, err := u.cfn.UpdateStack(ctx, in)
	switch {
	case awsclient.Is(err, "TokenAlreadyExistsException"),
		awsclient.Says(err, "can not be updated"),
		awsclient.Says(err, "No updates are to be performed"),
		awsclient.Says(err, "Unable to fetch parameters"),
		awsclient.Says(err, "does not exist"):
		return notYet(awsclient.Message(err))
	case awsclient.Denied(err), awsclient.Is(err, "ValidationError", "InsufficientCapabilitiesException"):
		return refusal(awsclient.Message(err))
	}
	return err
}

// cancel stops the update with the token. CloudFormation cancels whichever update is
// running, so the stack's events are read once more right before.
func (u stackUpdater) cancel(ctx context.Context, stack live.Stack, token string, status record.Status) error {
	updates, err := u.live.Updates(ctx, stack.ID, earliest(status.Active.Since, status.Repair.Since))
	if err != nil || len(updates) == 0 || updates[0].Token != token || !updates[0].Cancellable() {
		return err
	}
	_, err = u.cfn.CancelUpdateStack(ctx, &cloudformation.CancelUpdateStackInput{StackName: &stack.ID})
	if awsclient.Is(err, "ValidationError") { // it has moved on by itself
		return notYet(awsclient.Message(err))
	}
	return err
}
