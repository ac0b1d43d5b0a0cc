package constructs

import (
	"strconv"

	"github.com/aws/aws-cdk-go/awscdk/v2"
	scale "github.com/aws/aws-cdk-go/awscdk/v2/awsapplicationautoscaling"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/record"
)

// allowHeldCount adds the parameters by which the controller tells the stack of a holdfast scale. A plain
// parameter keeps its value through cdk deploy, so no later update of the stack moves the count.
func (s *DecoupledService) allowHeldCount() {
	if s.health().Bounds() == record.NoBounds {
		return
	}
	least, most := record.BoundsParameters(s.process)
	var areSet []awscdk.ICfnConditionExpression
	for _, name := range []string{least, most} {
		awscdk.NewCfnParameter(s, &name, &awscdk.CfnParameterProps{
			Description: jsii.String("Set by the Holdfast controller while holdfast scale holds the count. Leave it as it is."),
			Type:        jsii.String("Number"),
			Default:     record.NoBounds.Min,
		}).OverrideLogicalId(&name)
		areSet = append(areSet, awscdk.Fn_ConditionNot(awscdk.Fn_ConditionEquals(awscdk.Fn_Ref(&name), strconv.Itoa(record.NoBounds.Min))))
	}
	held := awscdk.NewCfnCondition(s, jsii.String("CountHeld"), &awscdk.CfnConditionProps{Expression: awscdk.Fn_ConditionAnd(areSet...)}).LogicalId()
	number := func(whileHeld *string, usual *float64) *float64 {
		return awscdk.Token_AsNumber(awscdk.Fn_ConditionIf(held, whileHeld, usual))
	}
	if s.TaskCount == nil {
		s.resource.SetDesiredCount(number(awscdk.Aws_NO_VALUE(), jsii.Number(*s.props.Count))) // left out, it is left alone
		return
	}
	target := s.TaskCount.Node().FindChild(jsii.String("Target")).Node().DefaultChild().(scale.CfnScalableTarget)
	target.SetMinCapacity(number(awscdk.Fn_Ref(&least), target.MinCapacity()))
	target.SetMaxCapacity(number(awscdk.Fn_Ref(&most), target.MaxCapacity()))
	if len(s.props.Scaling.Schedules) > 0 { // leaving it out does not resume them; the controller does that
		target.SetSuspendedState(awscdk.Fn_ConditionIf(held, map[string]bool{"ScheduledScalingSuspended": true}, awscdk.Aws_NO_VALUE()))
	}
}
