package constructs

import (
	"github.com/aws/aws-cdk-go/awscdk/v2"

	"github.com/holdfast/holdfast/internal/model/record"
)

// addOutputs names the live resources, which have no fixed names to guess.
func (s *DecoupledService) addOutputs() {
	s.addOutput(record.OutputServiceARN, s.Service.ServiceArn())
	s.addOutput(record.OutputServiceName, s.Service.ServiceName())
	s.addOutput(record.OutputTaskDefinition, s.TaskDefinition.TaskDefinitionArn())
	if s.props.URL != "" {
		s.addOutput(record.OutputURL, &s.props.URL)
	}
}

func (s *DecoupledService) addOutput(name string, value *string) {
	s.outputs[name] = awscdk.NewCfnOutput(s, &name, &awscdk.CfnOutputProps{Value: value})
}
