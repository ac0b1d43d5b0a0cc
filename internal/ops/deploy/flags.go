package deploy

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/review/assembly"
	"github.com/holdfast/holdfast/internal/review/template"
)

// Flags are those that a user passes on to cdk deploy. A flag is refused if it could
// make cdk deploy anything but the planned templates to the planned stacks, or leave a failed update in place.
type Flags struct {
	args   []string
	values map[string][]string // by each flag's long name
	names  []string            // that name, for each of the args
}

var (
	switches = []string{
		"asset-metadata", "asset-parallelism", "asset-prebuild", "ci", "color", "debug", "debug-app", "debug-cli", "force",
		"ignore-errors", "import-existing-resources", "lookups", "notices", "path-metadata", "rollback", "strict", "telemetry", "trace",
		"verbose", "version-reporting", "yes",
	}
	flagsWithValues = []string{
		"asset-build-concurrency", "ca-bundle-path", "change-set-name", "concurrency", "method", "monitoring-time-minutes",
		"notification-arns", "outputs-file", "parameters", "plugin", "progress", "proxy", "require-approval", "role-arn",
		"rollback-trigger-alarm-arns", "telemetry-file", "toolkit-stack-name", "unstable",
	}
	shortFlags = map[string]string{
		"-f": "force", "-m": "method", "-O": "outputs-file", "-p": "plugin", "-r": "role-arn",
		"-v": "verbose", "-vv": "verbose", "-vvv": "verbose", "-y": "yes",
	}
	// noWayBack says what each flag does with which a failed update would stay.
	noWayBack = map[string]string{
		"no-rollback": "turns the rollback off", "express": "turns the rollback off, and does not wait for ECS",
		"hotswap": "changes resources without CloudFormation", "hotswap-fallback": "changes resources without CloudFormation",
	}
	// ownFlags holds the flags of holdfast deploy that do what one of cdk's would.
	ownFlags = map[string]string{
		"--app": "--assembly", "-a": "--assembly", "--context": "--context", "-c": "--context", "--profile": "--profile", "--region": "--region",
		"--image": "--image", "--allow": "--allow",
	}
	// unplannedVariables unsets the variables from which cdk would read flags that are refused, or resources to orphan.
	unplannedVariables = []string{
		"CDK_ALL=", "CDK_EXECUTE=", "CDK_EXPRESS=", "CDK_HOTSWAP=", "CDK_HOTSWAP_FALLBACK=", "CDK_METHOD=", "CDK_ORPHAN=",
		"CDK_PARAMETERS=", "CDK_PREVIOUS_PARAMETERS=", "CDK_PROFILE=", "CDK_REGION=", "CDK_REVERT_DRIFT=", "CDK_TAGS=", "CDK_WATCH=",
	}
	capital         = regexp.MustCompile(`[A-Z]`)
	shortNoRollback = regexp.MustCompile(`^--?[fvy]*R[fvy]*$`)
)

// ParseFlags reads the arguments after --.
func ParseFlags(args []string) (Flags, error) {
	f := Flags{args: args, values: map[string][]string{}}
	for i := 0; i < len(args); i++ {
		flag, value, joined := strings.Cut(args[i], "=")
		name := shortFlags[flag]
		if long, ok := strings.CutPrefix(flag, "--"); ok { // cdk takes --roleArn too
			name = strings.ToLower(capital.ReplaceAllString(long, "-$0"))
		}
		if shortNoRollback.MatchString(flag) {
			name = "no-rollback"
		}
		valueFollows := !joined && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-")
		switch {
		case noWayBack[name] != "":
			return f, staysFailed(args[i], name)
		case slices.Contains(switches, strings.TrimPrefix(name, "no-")):
			if valueFollows && (args[i+1] == "true" || args[i+1] == "false") {
				i++
				value = args[i]
			}
			if name == "rollback" && (joined || value != "") && value != "true" { // to cdk, any other value is false
				return f, staysFailed(flag+"="+value, "no-rollback")
			}
		case !slices.Contains(flagsWithValues, name):
			return f, unplanned(flag)
		case valueFollows:
			i++
			value = args[i]
		case value == "":
			return f, fmt.Errorf("%s after -- needs a value", flag)
		}
		if name == "method" && value != "change-set" && value != "direct" {
			return f, unplanned(flag + " " + value)
		}
		f.values[name] = append(f.values[name], value)
		f.names = append(f.names, slices.Repeat([]string{name}, i+1-len(f.names))...)
	}
	return f, nil
}

func staysFailed(flag, name string) error {
	return fmt.Errorf("%q after -- %s, which breaks the promise that a failed update goes back; leave it out", flag, noWayBack[name])
}

func unplanned(flag string) error {
	advice := "leave it out, or run cdk deploy yourself"
	if own := ownFlags[flag]; own != "" {
		advice = "give " + own + " before -- instead"
	}
	return fmt.Errorf("%q after -- could make cdk deploy something other than the plan; %s", flag, advice)
}

// CheckParameters refuses values for the stack parameters that carry a service's image, held counts and quick rollback.
func (f Flags) CheckParameters(stacks []assembly.Stack) error {
	for _, pair := range f.values["parameters"] {
		key, _, _ := strings.Cut(pair, "=")
		key = key[strings.LastIndex(key, ":")+1:]
		for _, stack := range stacks {
			parameter := stack.Get("Parameters", key)
			isImage := template.ReadsSSM(parameter) && slices.Contains(stack.ImageParameters(), parameter.Get("Default").String())
			if isImage || parameter != nil && strings.HasPrefix(key, "Holdfast") {
				return unplanned("--parameters " + key)
			}
		}
	}
	return nil
}

type flagValue struct{ name, value string }

// orDefaults returns the flags, and those of the defaults that they lack, since cdk takes no flag twice.
func (f Flags) orDefaults(defaults []flagValue) (args []string) {
	for _, flag := range defaults {
		if f.values[flag.name] == nil {
			args = append(args, "--"+flag.name, flag.value)
		}
	}
	return append(args, f.args...)
}

// with returns the flags with one value in place of any that a flag has.
func (f Flags) with(name, value string) Flags {
	next := Flags{args: []string{"--" + name, value}, names: []string{name, name}, values: map[string][]string{}}
	maps.Copy(next.values, f.values)
	next.values[name] = []string{value}
	for i, arg := range f.args {
		if f.names[i] != name {
			next.args, next.names = append(next.args, arg), append(next.names, f.names[i])
		}
	}
	return next
}

// only returns those of the flags that are named, which must be ones with values.
func (f Flags) only(names ...string) (args []string) {
	for _, name := range names {
		for _, value := range f.values[name] {
			args = append(args, "--"+name, value)
		}
	}
	return args
}
