package config_test

import (
	"strings"
	"testing"

	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/says"
)

// sized returns a file whose services take all that they need from the defaults. Its environments are on line 5.
func sized(environments, services int, defaults, settings string) string {
	return header + "defaults: {image: {ecr: shop/app}, " + defaults + "}\nservices: {" + entries(services, "s#: {"+settings+"}") + "}\n" +
		"environments: {" + entries(environments, "e#: {region: us-east-1}") + "}\n"
}

func TestFileOverALimitIsRefusedBeforeItIsMerged(t *testing.T) {
	// A file that was merged would have a second problem.
	const bad = "cpu: 3, "
	variables := "env: {" + entries(1000, "V#: a") + "}"
	wantEachReportedOnce(t, []mistake{
		{"environments", sized(501, 1, bad, ""), "environments: " + says.TooManyEnvironments(501)},
		{"services", sized(1, 1001, bad, ""), "services: there are 1001 services, and an environment can have 1000"},
		{"an environment's services", withDev("services: {" + entries(1000, "s#: {}") + "}"), "environments.dev: there are 1001 services"},
		{"processes", sized(1, 1, bad, "processes: {"+entries(101, "p#: {}")+"}"), says.TooManyProcesses(101)},
		{"sidecars", sized(1, 1, bad+"sidecars: {"+entries(101, "p#: {}")+"}", ""), "defaults.sidecars: a task holds 10 containers, and this names 101"},
		{"the file", sized(1, 1, bad, "") + "#" + text(2<<20), "larger than 2 MiB"},
		{"services times environments", sized(101, 200, bad, ""), says.TooManyServices},
		{"and times processes", sized(100, 100, bad, "processes: {a: , b: }"), says.TooManyServices},
		{"many values in the defaults", sized(50, 50, bad+variables, ""), "over 2000000 values"},
		{"many values that processes inherit", sized(200, 1, bad, variables+", processes: {"+entries(10, "p#: {}")+"}"), "over 2000000 values"},
		{"many values through an alias", "x-a: &a {" + variables + "}\n" + sized(50, 50, bad, "<<: *a"), "over 2000000 values"},
		{"many tags", "tags: {" + entries(5000, "t#: a") + "}\n" + sized(500, 1, bad, ""), "over 2000000 values"},
		{"a long value in the defaults", sized(10, 100, bad+"env: {A: "+text(50_000)+"}", ""), says.TooMuchText},
		{"text that !Sub fills in", sized(20, 10, bad+"env: {A: !Sub '"+strings.Repeat("${env}", 20_000)+"'}", ""),
			says.TooMuchText},
		{"every service calls every other", sized(1, 900, bad+"port: 80, allowFrom: ["+entries(900, "s#")+"]", ""), "over 100000 security group rules"},
		{"callers times ports", sized(3, 100, bad+"allowFrom: ["+entries(30, "s#")+"]", "ports: ["+entries(30, "{port: 1#}")+"]"), "over 100000 security group rules"},
		{"one value", sized(1, 1, bad+"env: {A: "+text(140_000)+"}", ""), "defaults.env.A: this value takes 140000 bytes"},
		{"one list", sized(1, 1, bad+"command: ["+entries(5001, "a")+"]", ""), "defaults.command: this has 5001 entries"},
		{"one key", sized(1, 1, bad+"env: {"+text(1000)+": a}", ""), "take over 1000 bytes"},
	})
}

func TestLargeAppIsWithinTheLimits(t *testing.T) {
	c := parse(t, sized(10, 100, "env: {"+entries(50, "V#: "+text(40))+"}", "processes: {mail: }"))
	rig.Equal(t, len(c.Environments["e1"].Services), 100)
	rig.Equal(t, len(parse(t, sized(249, 1, "", "")).Environments), 249)
}

func TestRegistryStackMustHaveRoomForEveryEnvironment(t *testing.T) {
	wantEachReportedOnce(t, []mistake{{"one too many", sized(250, 1, "", ""), "the registry stack needs 502 resources"}})
}

func TestChecksStopAfterThousandsOfMistakes(t *testing.T) {
	found := problems(t, withAPI("env: {"+entries(5000, "V#: [a]")+"}"))
	rig.Contains(t, found.Error(), "too many mistakes to list")
	rig.Equal(t, len(found) < 5000, true)
}

func TestLongNameIsNotFilledInManyTimes(t *testing.T) {
	long := strings.Replace(withAPI("env: {A: !Sub '"+strings.Repeat("${app}", 100)+"'}"), "app: shop", "app: "+text(1000), 1)
	wantEachReportedOnce(t, []mistake{{"the app's", long, "has 1000 characters"}})
}
