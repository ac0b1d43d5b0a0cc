package config

import (
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/model/awsname"
)

// checkNames looks for a name or a number that AWS or the CDK gives out once, and that the environment asks for twice.
func (c *Config) checkNames(p place, name string) {
	e := c.Environments[name]
	if awsname.ConstructID(name) != name {
		p.addf("JavaScript reserves this name, so the CDK cannot give it to a stage; choose another")
	}
	for i, endpoint := range e.Network.Endpoints {
		if awsname.ConstructID(endpoint) != endpoint && endpointName.MatchString(endpoint) {
			p.at("network", "endpoints", strconv.Itoa(i)).addf("AWS has no endpoint of this name; use one like sqs")
		}
	}
	e.checkPipelineNames(p)
	e.checkCalls(p)
	owners := map[string]member{}
	for _, m := range e.members() {
		// A process that has its own service's name is reported with the process.
		if owner, taken := owners[m.ServiceName]; taken && (owner.service != m.service || owner.process != "") {
			p.at(m.path("serviceName")...).addf("%s is also named %s in ECS, and service names must be unique in a cluster; choose another, or remove this", owner.label(), m.ServiceName)
		} else if m.ServiceName != "" && !taken {
			owners[m.ServiceName] = m
		}
	}
	e.checkBeside(p)
}

// checkPipelineNames refuses two pipelines with one logical id. Numbering them would not do:
// adding one could hand it the other's role, whose ARN that pipeline has stored.
func (e *Environment) checkPipelineNames(p place) {
	owners := map[string]string{}
	for _, name := range sortedKeys(e.Pipelines) {
		if other, taken := owners[awsname.Pascal(name)]; taken {
			p.at("pipelines", name).addf("this and %s would both get the output PipelineRole%s; rename the newer of the two", other, awsname.Pascal(name))
		}
		owners[awsname.Pascal(name)] = name
	}
}

// checkTagCase refuses keys that differ only in case, which IAM takes for one. Every environment has roles.
func checkTagCase(p place, tags map[string]string) {
	keys := map[string]string{}
	for _, key := range sortedKeys(tags) {
		if other, taken := keys[strings.ToLower(key)]; taken {
			p.at(key).addf("IAM ignores the case of a tag's key, and refuses this beside %s; keep one of the two", other)
		}
		keys[strings.ToLower(key)] = key
	}
}
