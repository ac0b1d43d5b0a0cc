package constructs

import (
	"fmt"

	"github.com/aws/aws-cdk-go/awscdk/v2/awsssm"
	"github.com/aws/jsii-runtime-go"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/workload"
)

// jobPages describes the jobs of all of the service's processes to the controller and the CLI.
func (s *DecoupledService) jobPages() []string {
	var jobs []record.JobSpec
	for _, p := range s.All() {
		for _, name := range sortedKeys(p.props.Jobs) {
			job := p.props.Jobs[name]
			jobs = append(jobs, record.JobSpec{
				Process: p.process, Name: name, Schedule: job.Schedule, TimeZone: job.TimeZone, Family: *p.TaskDefinition.Family(),
				Timeout: record.InSeconds(job.Timeout), Skips: job.Overlap == workload.SkipOverlap,
			})
		}
	}
	return record.EncodeJobs(jobs)
}

// writeJobList brings the stack's list of jobs up to date. It comes after the schedules,
// so that the controller expects no run of one that does not exist yet.
func (s *DecoupledService) writeJobList() {
	id, _, _ := record.ParseName(s.props.ImageParameter)
	for i, value := range s.jobPages() {
		if i == len(s.managed.jobList) {
			page := awsssm.NewCfnParameter(s, jsii.String(fmt.Sprint("JobList", i+1)), &awsssm.CfnParameterProps{
				Name:        jsii.String(id.JobList(i + 1)),
				Description: jsii.String("The jobs that Holdfast watches for this service. Its stack owns this parameter."),
				Type:        jsii.String("String"),
				Value:       &value,
			})
			s.OnceReleased(page)
			s.managed.jobList = append(s.managed.jobList, page)
		}
		s.managed.jobList[i].SetValue(&value)
		for _, schedule := range s.schedules {
			s.managed.jobList[i].AddResourceDependency(schedule, nil)
		}
	}
	for _, p := range s.All() {
		p.addTicks()
	}
}
