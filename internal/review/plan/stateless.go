package plan

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

//go:embed stateless.txt
var statelessList string

var statelessTypes = sync.OnceValue(func() map[string]bool {
	all := map[string]bool{}
	for line := range strings.Lines(statelessList) {
		if words := strings.Fields(line); len(words) > 1 && words[0] != "#" {
			for _, name := range words[1:] {
				all[words[0]+name] = true
			}
		}
	}
	return all
})

// holdsData reports whether data may be lost with the resource as it is before the deploy.
func (c *change) holdsData() bool {
	typeName := c.old.Get("Type").String()
	switch typeName {
	case "AWS::RDS::DBInstance":
		return c.cluster() == nil
	case "AWS::SNS::Topic":
		return c.before.Get("ArchivePolicy") != nil
	case "AWS::Lambda::EventSourceMapping": // that of a stream holds its position
		return c.before.Get("StartingPosition") != nil
	case "AWS::Pipes::Pipe":
		return slices.ContainsFunc(c.before.Get("SourceParameters").All(), func(source *value) bool { return source.Get("StartingPosition") != nil })
	case "Custom::LogRetention": // it can take its log group with it
		return c.before.Get("RemovalPolicy").String() == "destroy"
	case "Custom::CDKBucketDeployment":
		return c.before.Get("RetainOnDelete").String() == no
	}
	return !statelessTypes()[typeName]
}

// cluster returns the database cluster that keeps an instance's data, or nil if there may be none.
func (c *change) cluster() *value {
	cluster := c.before.Get("DBClusterIdentifier")
	isUndecided := c.old.Get("Properties", "DBClusterIdentifier", "Fn::If") != nil && cluster.Text().has(opaque)
	if !strings.HasSuffix(c.typeName, "::DBInstance") || isUndecided {
		return nil
	}
	return cluster
}
