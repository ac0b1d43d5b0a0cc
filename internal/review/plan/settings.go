package plan

import (
	"path"
	"slices"
	"strings"
)

// A lastingSetting is a property of a service that keeps its value when a template leaves it out.
type lastingSetting struct {
	path string
	// off lists the values that are as good as none, beside an empty list.
	off []string
	// remedy says how to turn it off. Where a template cannot, option and value are those for aws ecs update-service.
	remedy, option, value string
	harmless              bool
}

const sendEmpty = "Set it to an empty list instead"

var lastingSettings = []lastingSetting{
	{path: "AvailabilityZoneRebalancing", off: []string{"ENABLED"}, option: "--availability-zone-rebalancing", value: "ENABLED", harmless: true},
	{path: "CapacityProviderStrategy", remedy: "Give the service a new serviceName in the same deploy, which replaces it. " +
		"If you only want to stop using Spot, keep the spot key and raise its base above the count"},
	{path: "DeploymentConfiguration.Alarms.Enable", off: []string{no}, remedy: "Set Alarms to no names and Enable: false instead"},
	{
		path: "DeploymentConfiguration.BakeTimeInMinutes", off: []string{"0"},
		option: "--deployment-configuration", value: "bakeTimeInMinutes=0", harmless: true,
	},
	{path: "DeploymentConfiguration.LifecycleHooks", remedy: sendEmpty},
	{path: "DeploymentConfiguration.Strategy", off: []string{"ROLLING"}, remedy: "Set it to ROLLING instead"},
	{path: "LoadBalancers", remedy: sendEmpty},
	{path: "PlacementConstraints", remedy: sendEmpty + ". Removing the placement key does that. Change the capacity in a later deploy"},
	{path: "PlacementStrategies", remedy: sendEmpty + ". Removing the placement key does that. Change the capacity in a later deploy"},
	{path: "PropagateTags", option: "--propagate-tags", value: "NONE"},
	{path: "ServiceConnectConfiguration.Enabled", off: []string{no}, remedy: "Set Enabled: false instead. Removing the discovery key does that. " +
		"Remove the namespace in a later deploy"},
	{path: "ServiceRegistries", remedy: sendEmpty},
	{path: "VolumeConfigurations", remedy: sendEmpty},
}

// reviewSettings reports what the template stops saying of a service that is updated in place.
func (v *service) reviewSettings() {
	c := v.resource
	for _, setting := range lastingSettings {
		keys := strings.Split(setting.path, ".")
		was := c.before.Get(keys...)
		wasOff := was.String() == "" && len(was.All()) == 0 || slices.Contains(setting.off, was.String())
		if wasOff || c.action == replaced || c.after.Get(keys...) != nil {
			continue
		}
		list, remedy := &v.Dangers, setting.remedy
		if setting.harmless {
			list = &v.Notes
		}
		if c.after.Get(keys[0]).Text().symbolic() {
			list = &v.Unknown
		}
		if setting.option != "" {
			remedy = "Deploy, and then run aws ecs update-service with " + setting.option + " " + setting.value
		}
		f := v.report(list, SettingStays, c.id,
			"the template no longer sets %s for %s, but ECS keeps the old value. %s", setting.path, v.label, remedy)
		if arn := v.deployed.PhysicalIDs[v.oldID]; arn != "" && setting.option != "" {
			f.Command = v.live.AWS("ecs", "update-service", "--cluster", path.Base(path.Dir(arn)), "--service", path.Base(arn), setting.option, setting.value)
		}
	}
}

// reviewKeptSteps reports a change of strategy that leaves the old one's steps in ECS. No template can remove those.
func (v *service) reviewKeptSteps() {
	c := v.resource
	was, will := c.before.Get("DeploymentConfiguration"), c.after.Get("DeploymentConfiguration")
	if c.action == replaced || will.Get("Strategy") == nil || compare(was.Get("Strategy"), will.Get("Strategy")) == same {
		return
	}
	for _, steps := range []string{"CanaryConfiguration", "LinearConfiguration"} {
		if was.Get(steps) != nil && will.Get(steps) == nil {
			v.report(&v.Unknown, SettingStays, c.id, "ECS keeps the %s of %s, and AWS does not say whether it then takes another strategy. "+
				"If it refuses, the stack rolls back, and the service goes on serving. In that case deploy the strategy rolling with a new serviceName, "+
				"which replaces the ECS service. From there, any strategy can follow", steps, v.label)
		}
	}
}

// reviewClusters reports a cluster's setting that goes, or that overrules the account's default for the first time.
func (s *stack) reviewClusters() {
	for _, c := range s.all("AWS::ECS::Cluster") {
		if c.action != updated || c.after.Get("ClusterSettings").Text().symbolic() {
			continue
		}
		was, will := byName(c.before.Get("ClusterSettings")), byName(c.after.Get("ClusterSettings"))
		for _, setting := range was.All() {
			if will.Get(setting.key) == nil {
				s.report(&s.Dangers, ClusterSettingRemoved, c.id,
					"the template no longer sets %s for the cluster %s. ECS refuses to remove a setting. Set it to disabled instead", setting.key, c.id)
			}
		}
		if was.Get("containerInsights") == nil && will.Get("containerInsights", "Value").String() == "disabled" {
			s.report(&s.Notes, InsightsTurnedOff, c.id, "Container Insights is set to disabled on %s. "+
				"That overrules the account's default. To have it on, set cluster.containerInsights", c.id)
		}
	}
}

// reviewAttributes reports an attribute that the template stops naming, and that the load balancer keeps.
func (s *stack) reviewAttributes() {
	defaults := map[string]string{"idle_timeout.timeout_seconds": "60", "access_logs.s3.enabled": no}
	for _, c := range s.all(balancerType) {
		will := c.after.Get("LoadBalancerAttributes")
		if c.action != updated || will.Text().symbolic() {
			continue
		}
		for _, was := range c.before.Get("LoadBalancerAttributes").All() {
			key, setting := was.Get("Key").String(), was.Get("Value").String()
			named := slices.ContainsFunc(will.All(), func(a *value) bool { return a.Get("Key").String() == key })
			if usual, known := defaults[key]; known && setting != usual && !named {
				s.report(&s.Notes, SettingStays, c.id, "the template no longer sets %s for %s, but the load balancer keeps it at %s. Set it to %s instead", key, c.id, setting, usual)
			}
		}
	}
}
