package taskdef

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/workload"
)

func isRouter(container draft.Field) bool { return container.Get("firelensConfiguration").Given() }

func driverOf(container draft.Field) string {
	return container.Get("logConfiguration", "logDriver").Peek()
}

func logOption(container draft.Field, name string) draft.Field {
	return container.Get("logConfiguration", "options", name)
}

// logs carries the main container's log group, or else a sidecar's, and FireLens.
func (t *Task) logs() *draft.Entry {
	logs := draft.Mapping("logs")
	for _, c := range append([]draft.Field{t.Main}, t.containers...) {
		if group := logOption(c, "awslogs-group"); t.logsInRegion(c) && group.Given() {
			t.logGroup = group.Peek()
			group.Note(draft.Changed,
				"the new service uses this group, and does not create it; if the old stack owns it, retain it there")
			logs.Add(group.Copy("group"))
			break
		}
	}
	if t.logGroup == "" {
		t.Chose("logs.retentionDays", "%d", workload.Settings{}.WithDefaults().Logs.RetentionDays)
	}
	return logs.Add(t.fireLens())
}

func (t *Task) logsInRegion(c draft.Field) bool {
	return driverOf(c) == "awslogs" && cmp.Or(logOption(c, "awslogs-region").Peek(), t.Region) == t.Region
}

// logsToOwnGroup reports whether a container's output goes where Holdfast sends it.
func (t *Task) logsToOwnGroup(c draft.Field) bool {
	return t.logsInRegion(c) && cmp.Or(logOption(c, "awslogs-group").Peek(), t.logGroup) == t.logGroup
}

// ownLogOptions are those that Holdfast decides for its group.
var ownLogOptions = []string{"awslogs-group", "awslogs-region", "awslogs-stream-prefix", "awslogs-create-group"}

// readOwnLogs reads what the service's log group stands for. Any other driver, group or option is left for the overrides.
func (t *Task) readOwnLogs(c draft.Field) {
	if driverOf(c) == "" {
		c.Get("logConfiguration").Drop("it names no driver")
		t.About("log driver").With(c).Note(draft.Chosen, "awslogs, for %s", NameOf(c))
	}
	if !t.logsToOwnGroup(c) {
		return
	}
	c.Get("logConfiguration", "logDriver").MarkRead()
	c.Get("logConfiguration", "options").Skip(ownLogOptions...)
	if prefix := logOption(c, "awslogs-stream-prefix"); prefix.Given() {
		prefix.Note(draft.Changed,
			"the streams' names start with the service's stack, so that `holdfast logs` finds them")
	}
	if create := logOption(c, "awslogs-create-group"); strings.EqualFold(create.Peek(), "true") && t.logGroup != "" {
		create.Note(draft.Changed, "the group must exist, as it does once the old service has run")
	}
}

// addLogNeeds ties a container's log configuration to what it cannot work without, since an override grants no right.
func (t *Task) addLogNeeds(override *draft.Entry, c draft.Field) {
	const instead = ", so the output goes to the service's log group"
	if driverOf(c) == "awslogs" && !t.logsToOwnGroup(c) || override.Has("SecretOptions") {
		override.Needing(t.executionRole(), "it needs the rights of the old execution role, which is not carried"+instead)
	}
	if driverOf(c) == "awsfirelens" {
		override.Needing(t.first(isRouter), "no log router is carried"+instead)
	}
}

// fireLens carries a log router that is like Holdfast's own. Any other is a sidecar, with overrides.
func (t *Task) fireLens() *draft.Entry {
	router := t.first(isRouter)
	if router == t.Main || driverOf(t.Main) != "awsfirelens" || !logOption(t.Main, "Name").Given() ||
		!t.isPlainRouter(router) {
		return nil
	}
	t.router = router
	configuration := t.Main.Get("logConfiguration")
	configuration.Get("logDriver").MarkRead()
	router.Get("firelensConfiguration", "type").MarkRead()
	router.Get("user").MarkRead()
	t.readOwnLogs(router)
	if name := router.Get("name"); name.Text() != workload.LogRouter {
		name.Note(draft.Changed, "Holdfast calls the log router %s", workload.LogRouter)
	}
	options, secrets := draft.Mapping("options").Vital(), draft.Mapping("secrets")
	for _, option := range configuration.Get("options").Children() {
		if !option.IsWithheld() {
			options.Add(draft.Text(option.Key(), option.Text()).From(option))
		}
	}
	for _, option := range t.secretOptions(t.Main) {
		secrets.Add(draft.Mapping(option.Key(), option.stored).From(option.Field).Whole())
	}
	for _, secret := range configuration.Get("secretOptions").Items() {
		secrets.Put(t.secret(secret))
	}
	essential := router.Get("essential")
	if !essential.Flag(true) {
		essential.Note(draft.Changed, "the log router is restarted if it fails")
	}
	return draft.Mapping("fireLens", fixedImage(router), options, secrets,
		draft.If(!essential.Flag(true), draft.Bare("essential", "false"))).From(router)
}

// isPlainRouter reports whether logs.fireLens can say all that there is to a container.
func (t *Task) isPlainRouter(c draft.Field) bool {
	holdsOnly := func(f draft.Field, keys ...string) bool {
		return !slices.ContainsFunc(f.Children(), func(child draft.Field) bool {
			// ECS fills in a user and a CPU of 0.
			return child.Given() && child.Peek() != "0" &&
				!slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, child.Key()) })
		})
	}
	return c.Get("firelensConfiguration", "type").Peek() == "fluentbit" &&
		holdsOnly(c.Get("firelensConfiguration"), "type") &&
		holdsOnly(c, "name", "image", "essential", "firelensConfiguration", "memoryReservation", "logConfiguration") &&
		(driverOf(c) == "" || t.logsToOwnGroup(c) && holdsOnly(c.Get("logConfiguration", "options"), ownLogOptions...))
}
