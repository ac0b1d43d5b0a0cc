package taskdef

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/workload"
)

func isRouter(container field) bool { return !container.get("firelensConfiguration").empty() }

func driverOf(container field) string {
	return container.get("logConfiguration").get("logDriver").peek()
}

func logOption(container field, name string) field {
	return container.get("logConfiguration").get("options").get(name)
}

// logs carries the main container's log group, or else a sidecar's, and FireLens.
func (t *task) logs() *entry {
	logs := mapping("logs")
	for _, c := range append([]field{t.main}, t.containers...) {
		if group := logOption(c, "awslogs-group"); t.logsInRegion(c) && !group.empty() {
			t.logGroup = group.peek()
			group.note(Changed, "the new service uses this group, and does not create it; if the old stack owns it, retain it there")
			logs.add(copied("group", group))
			break
		}
	}
	if t.logGroup == "" {
		t.chose("logs.retentionDays", "%d", workload.Settings{}.WithDefaults().Logs.RetentionDays)
	}
	return logs.add(t.fireLens())
}

func (t *task) logsInRegion(c field) bool {
	return driverOf(c) == "awslogs" && cmp.Or(logOption(c, "awslogs-region").peek(), t.region) == t.region
}

// logsToOwnGroup reports whether a container's output goes where Holdfast sends it.
func (t *task) logsToOwnGroup(c field) bool {
	return t.logsInRegion(c) && cmp.Or(logOption(c, "awslogs-group").peek(), t.logGroup) == t.logGroup
}

// ownLogOptions are those that Holdfast decides for its group.
var ownLogOptions = []string{"awslogs-group", "awslogs-region", "awslogs-stream-prefix", "awslogs-create-group"}

// readOwnLogs reads what the service's log group stands for. Any other driver, group or option is left for the overrides.
func (t *task) readOwnLogs(c field) {
	if driverOf(c) == "" {
		c.get("logConfiguration").drop("it names no driver")
		t.chose("log driver", "awslogs, for %s", nameOf(c))
	}
	if !t.logsToOwnGroup(c) {
		return
	}
	c.get("logConfiguration").get("logDriver").take()
	c.get("logConfiguration").get("options").skip(ownLogOptions...)
	if prefix := logOption(c, "awslogs-stream-prefix"); !prefix.empty() {
		prefix.note(Changed, "the streams' names start with the service's stack, so that `holdfast logs` finds them")
	}
	if create := logOption(c, "awslogs-create-group"); strings.EqualFold(create.peek(), "true") && t.logGroup != "" {
		create.note(Changed, "the group must exist, as it does once the old service has run")
	}
}

// addLogNeeds ties a container's log configuration to what it cannot work without, since an override grants no right.
func (t *task) addLogNeeds(override *entry, c field) {
	const instead = ", so the output goes to the service's log group"
	if driverOf(c) == "awslogs" && !t.logsToOwnGroup(c) || override.has("SecretOptions") {
		override.needing(t.executionRole(), "it needs the rights of the old execution role, which is not carried"+instead)
	}
	if driverOf(c) == "awsfirelens" {
		override.needing(t.first(isRouter), "no log router is carried"+instead)
	}
}

// fireLens carries a log router that is like Holdfast's own. Any other is a sidecar, with overrides.
func (t *task) fireLens() *entry {
	router := t.first(isRouter)
	if router == t.main || driverOf(t.main) != "awsfirelens" || logOption(t.main, "Name").empty() || !t.isPlainRouter(router) {
		return nil
	}
	t.router = router
	configuration := t.main.get("logConfiguration")
	configuration.get("logDriver").take()
	router.get("firelensConfiguration").get("type").take()
	router.get("user").take()
	t.readOwnLogs(router)
	if name := router.get("name"); name.text() != workload.LogRouter {
		name.note(Changed, "Holdfast calls the log router %s", workload.LogRouter)
	}
	options, secrets := mapping("options").needed(), mapping("secrets")
	for _, option := range configuration.get("options").children() {
		if !option.isWithheld() {
			options.add(quoted(option.value.Key, option.text()).of(option))
		}
	}
	for _, option := range t.secretOptions(t.main) {
		secrets.add(mapping(option.value.Key, option.stored).of(option.field).whole())
	}
	for _, secret := range configuration.get("secretOptions").items() {
		secrets.put(t.secret(secret))
	}
	image, essential := router.get("image"), router.get("essential")
	if !essential.flag(true) {
		essential.note(Changed, "the log router is restarted if it fails")
	}
	return mapping("fireLens", quoted("image", tagged(image, image.text())).needed(), options, secrets,
		only(!essential.flag(true), bare("essential", "false"))).of(router)
}

// isPlainRouter reports whether logs.fireLens can say all that there is to a container.
func (t *task) isPlainRouter(c field) bool {
	holdsOnly := func(f field, keys ...string) bool {
		return !slices.ContainsFunc(f.children(), func(child field) bool {
			// ECS fills in a user and a CPU of 0.
			return !child.empty() && child.peek() != "0" &&
				!slices.ContainsFunc(keys, func(key string) bool { return strings.EqualFold(key, child.value.Key) })
		})
	}
	return c.get("firelensConfiguration").get("type").peek() == "fluentbit" && holdsOnly(c.get("firelensConfiguration"), "type") &&
		holdsOnly(c, "name", "image", "essential", "firelensConfiguration", "memoryReservation", "logConfiguration") &&
		(driverOf(c) == "" || t.logsToOwnGroup(c) && holdsOnly(c.get("logConfiguration").get("options"), ownLogOptions...))
}
