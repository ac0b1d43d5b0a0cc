package sandbox

import "github.com/aws/aws-sdk-go-v2/service/ecs"

// executeCommand checks the caller's rights and the task, and opens no session.
func executeCommand(r *request, in *ecs.ExecuteCommandInput) (*ecs.ExecuteCommandOutput, error) {
	name := clusterName(in.Cluster)
	cluster, arn := r.clusterARN(name), r.inCluster("task", name, deref(in.Task))
	keys := conditionKeys{"ecs:cluster": cluster, "ecs:task": arn, "ecs:container-name": deref(in.Container)}
	if err := r.authorize(keys, cluster, arn); err != nil {
		return nil, err
	}
	c, err := r.findCluster(name)
	if err != nil {
		return nil, err
	}
	if t := c.findTask(arn); t == nil || !t.EnableExecuteCommand || *t.LastStatus != "RUNNING" {
		return nil, fail("InvalidParameterException", "The execute command failed because execute command was not enabled "+
			"when the task was run or the execute command agent isn't running.")
	}
	return &ecs.ExecuteCommandOutput{ClusterArn: &cluster, TaskArn: &arn, ContainerName: in.Container, Interactive: in.Interactive}, nil
}
