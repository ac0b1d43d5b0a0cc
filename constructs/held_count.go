package constructs

import (
	"strconv"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	scale "github.com/aws/aws-cdk-go/awscdk/v2/awsapplicationautoscaling"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/record"
)

// allowHeldCount adds the parameters in which the controller stores a held count. A plain parameter
// keeps its value through cdk deploy, so no later update of the stack moves the count.
func (s *DecoupledService) allowHeldCount() {
	if s.health().Bounds() == record.NoBounds {
		return
	}
	least, most := record.BoundsParameters(s.process)
	isHeld := awscdk.NewCfnCondition(s, jsii.String("CountHeld"), &awscdk.CfnConditionProps{
		Expression: awscdk.Fn_ConditionAnd(s.addBoundParameter(least), s.addBoundParameter(most)),
	}).LogicalId()
	ifHeld := func(whileHeld *string, usual *float64) *float64 {
		return awscdk.Token_AsNumber(awscdk.Fn_ConditionIf(isHeld, whileHeld, usual))
	}

	if s.TaskCount == nil {
		// CloudFormation leaves the count alone while the template leaves DesiredCount out.
		s.resource.SetDesiredCount(ifHeld(awscdk.Aws_NO_VALUE(), jsii.Number(*s.props.Count)))
		return
	}
	target := s.TaskCount.Node().FindChild(jsii.String("Target")).Node().DefaultChild().(scale.CfnScalableTarget)
	target.SetMinCapacity(ifHeld(awscdk.Fn_Ref(&least), target.MinCapacity()))
	target.SetMaxCapacity(ifHeld(awscdk.Fn_Ref(&most), target.MaxCapacity()))
	if len(s.props.Scaling.Schedules) > 0 {
		// Leaving SuspendedState out does not resume the schedules. The controller does that.
		suspended := map[string]bool{"ScheduledScalingSuspended": true}
		target.SetSuspendedState(awscdk.Fn_ConditionIf(isHeld, suspended, awscdk.Aws_NO_VALUE()))
	}
}

// addBoundParameter adds the parameter for one bound of a held count, and returns the test of whether it is set.
func (s *DecoupledService) addBoundParameter(name string) awscdk.ICfnConditionExpression {
	unset := record.NoBounds.Min
	parameter := awscdk.NewCfnParameter(s, &name, &awscdk.CfnParameterProps{
		Description: jsii.String("Set by the Holdfast controller while holdfast scale holds the count. Leave it as it is."),
		Type:        jsii.String("Number"),
		Default:     unset,
	})
	parameter.OverrideLogicalId(&name)
	return awscdk.Fn_ConditionNot(awscdk.Fn_ConditionEquals(awscdk.Fn_Ref(&name), strconv.Itoa(unset)))
}
