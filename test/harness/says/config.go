package says

import "fmt"

// Problems with how holdfast.yaml is written.

const (
	ExpandsTooFar    = "the document expands to more than"
	NoText           = `there is no value here; write "" for empty text, and quote null or ~ if that is the text`
	DynamicReference = "CloudFormation would evaluate {{resolve:…}} here; to hand a stored value to a container, " +
		"list it under secrets"
	FunctionKey = "CloudFormation would read this as a function, and has no way to escape it"
)

func UnknownKey(guess string) string { return fmt.Sprintf("unknown key; did you mean %q?", guess) }

func UnknownKeyAmong(keys string) string {
	return fmt.Sprintf("unknown key; the keys here are %s", keys)
}

func UnknownProperty(guess string) string {
	return fmt.Sprintf("unknown property; did you mean %q?", guess)
}

func RepeatedKey(key string, line int) string {
	return fmt.Sprintf("%q is already set on line %d; keep one of the two", key, line)
}

func NotWholeNumber(value string) string {
	return fmt.Sprintf("%q is not a whole number; write digits alone, with no unit or separator", value)
}

func NotBoolean(value string) string {
	return fmt.Sprintf("%q is not a boolean; write true or false", value)
}

func NotDuration(value string) string {
	return fmt.Sprintf("%q is not a length of time; write a number above zero with its unit, as in 30s, 5m or 1h30m",
		value)
}

func UnknownTag(tag string) string {
	return fmt.Sprintf("the tag %s means nothing here; use !Sub or !ImportValue, or write the value itself, "+
		"in quotes if it starts with !", tag)
}

func InheritedBy(heirs string) string { return fmt.Sprintf("(as inherited by %s)", heirs) }

func NothingToTurnOff(services string) string {
	return fmt.Sprintf("there is no shared service of this name to turn off; use one of %s", services)
}

// Limits.

const (
	TooManyServices = "up to here, the environments have over 20000 services and processes in all, " +
		"the most that a file can have; split the app"
	TooMuchText = "up to here, the file would merge to over 32 MiB of text, " +
		"since each environment gets a copy of each service, " +
		"and each service and process a copy of the defaults; move long values to secrets or envFiles"
	DefinitionTooLarge = "the task definition would take at least"
)

func OutOfRange(value, least, most int) string {
	return fmt.Sprintf("%d is out of range; use %d to %d", value, least, most)
}

func SecondsOutOfRange(value, least, most string) string {
	return fmt.Sprintf("%s is out of range; use whole seconds from %s to %s", value, least, most)
}

func TooManyEnvironments(count int) string {
	return fmt.Sprintf("there are %d environments, and a file can have 500; split the app", count)
}

func TooManyProcesses(count int) string {
	return fmt.Sprintf("a service can have at most 10 processes, and this one has %d; make some of them services",
		count)
}

// Names and ARNs.

const ReservedTag = "AWS keeps tags that start with aws: for itself; use another prefix"

func UnusableName(name string) string {
	return fmt.Sprintf("%q is not a usable name; start with a letter and use lower-case letters, "+
		"digits and single hyphens", name)
}

func WrongKindOfARN(arn, example string) string {
	return fmt.Sprintf("%q is not the right kind of ARN; use one like %s…", arn, example)
}

func WrongKindOfID(id, kind string) string {
	return fmt.Sprintf("%q is not the right kind of id; use one like %s-0123456789abcdef0", id, kind)
}

func ARNInOtherRegion(region, environmentRegion string) string {
	return fmt.Sprintf("this ARN is in %s, but the environment is in %s; use one from the environment's region",
		region, environmentRegion)
}

func TagInOtherCase(other string) string {
	return fmt.Sprintf("IAM ignores the case of a tag's key, and refuses this beside %s; keep one of the two", other)
}

// Whom a role trusts.

const (
	SubjectTooWide = "could match a stranger's jobs; write your group or organization out before the first " +
		"wildcard, as in repo:acme/… or organization:acme:…, or give the token's whole subject"
	WhichJobsToTrust = "say which of the repository's jobs to trust: exactly one of branch, " +
		"environment and pullRequests"
	PullRequestsTrusted = "anyone who can open a pull request could"
)
