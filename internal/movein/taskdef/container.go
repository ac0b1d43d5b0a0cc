package taskdef

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/workload"
)

func (t *task) sidecars(limitsFit bool) *entry {
	sidecars := mapping("sidecars")
	for _, c := range t.containers {
		if c == t.main || c == t.router {
			continue
		}
		name, reference := c.get("name"), c.get("image")
		s := mapping(t.newName(name.text())).of(c).keptEmpty()
		if s.key != name.peek() {
			name.note(Changed, "the sidecar is called %s, since Holdfast uses or refuses its name", s.key)
		}
		if reference.text() == t.main.get("image").peek() {
			reference.note(Changed, "the sidecar has the main container's image, so it follows each release")
			c.get("repositoryCredentials").take() // with the main container's
		} else {
			s.add(quoted("image", cmp.Or(tagged(reference, reference.peek()), "(none)")).needed())
			s.add(copied("credentials", c.get("repositoryCredentials").get("credentialsParameter")))
		}
		s.add(only(!c.get("essential").flag(true), bare("essential", "false").needed()))
		if cpu, memory := c.get("cpu"), c.get("memory"); limitsFit {
			s.add(number("cpu", cpu.number()).of(cpu), number("memory", memory.number()).of(memory))
		} else {
			dropLimits(c, "the sidecars' limits leave nothing for the main container")
		}
		s.add(t.ports(c)).add(t.container(c)...)
		sidecars.put(s.add(mapping("overrides", t.containerOverrides(c))))
	}
	return sidecars
}

// newName returns what a container is called in the config.
func (t *task) newName(name string) string {
	switch {
	case name == nameOf(t.main):
		return workload.MainContainer
	case t.router.value != nil && name == nameOf(t.router):
		return workload.LogRouter
	case name == workload.MainContainer, name == workload.LogRouter:
		return name + "-sidecar"
	}
	name = strings.Trim(notInPartName.ReplaceAllString(name, ""), "-_")
	return cmp.Or(name[:min(len(name), maxPartName)], "sidecar")
}

const maxPartName = 40

var notInPartName = regexp.MustCompile(`[^\w-]+`)

// container returns the keys that the main container and a sidecar share.
func (t *task) container(c field) []*entry {
	env, secrets, mounts, after := mapping("env"), mapping("secrets"), list("mounts"), mapping("after")
	t.secrets[c.value] = secrets
	for _, v := range c.get("environment").items() {
		switch parameter := parameterIn(v.get("value").text()); {
		case v.get("value").isWithheld():
			secrets.put(t.secretVariable(c, v))
		case parameter != "":
			v.get("value").note(Changed, "the placeholder reads SSM, so the variable is a secret, which ECS reads when a task starts")
			secrets.put(mapping(v.get("name").text(), quoted("ssm", parameter)).of(v).whole())
		default:
			env.put(quoted(v.get("name").text(), v.get("value").text()).of(v))
		}
	}
	for _, s := range c.get("secrets").items() {
		secrets.put(t.secret(s))
	}
	for _, m := range c.get("mountPoints").items() {
		mounts.add(mapping("", quoted("volume", m.get("sourceVolume").text()), quoted("path", m.get("containerPath").text()),
			flag("readOnly", m.get("readOnly").flag(false))).of(m).whole())
	}
	for _, d := range c.get("dependsOn").items() {
		after.put(quoted(t.newName(d.get("containerName").text()), strings.ToLower(d.get("condition").text())).of(d))
	}
	entryPoint, command, stop, readOnly := c.get("entryPoint"), c.get("command"), c.get("stopTimeout"), c.get("readonlyRootFilesystem")
	return append([]*entry{
		words("entryPoint", entryPoint, entryPoint.items()), words("command", command, command.items()),
		copied("user", c.get("user")), copied("workingDirectory", c.get("workingDirectory")),
		env, secrets, mounts, after, probe(c.get("healthCheck")),
		seconds("stopTimeout", stop.number()).of(stop), flag("readOnlyRoot", readOnly.flag(false)).of(readOnly),
	}, runtime(c)...)
}

// runtime returns what a container is run with, beside its command and its variables.
func runtime(c field) []*entry {
	files, ulimits, labels := list("envFiles"), mapping("ulimits"), mapping("labels")
	for _, f := range c.get("environmentFiles").items() {
		f.get("type").take() // s3 is the only one
		files.add(quoted("", f.get("value").text()).of(f))
	}
	for _, u := range c.get("ulimits").items() {
		ulimits.put(mapping(u.get("name").text(), bare("soft", u.get("softLimit").text()), bare("hard", u.get("hardLimit").text())).of(u).whole())
	}
	for _, label := range c.get("dockerLabels").children() {
		labels.add(quoted(label.value.Key, label.text()).of(label))
	}
	starts, restarts, reserved := c.get("linuxParameters").get("initProcessEnabled"), c.get("restartPolicy").get("enabled"), c.get("memoryReservation")
	if restarts.flag(false) {
		c.get("restartPolicy").note(Changed, "the container is restarted if it had run for five minutes, and exits with anything but 0")
	}
	c.get("restartPolicy").skip("ignoredExitCodes", "restartAttemptPeriod")
	return []*entry{
		files, flag("init", starts.flag(false)).of(starts), flag("restart", restarts.flag(false)).of(restarts),
		number("memoryReservation", reserved.number()).of(reserved), ulimits, labels,
	}
}

func (t *task) ports(c field) *entry {
	ports := list("ports")
	for _, p := range c.get("portMappings").items() {
		if p.get("containerPort").empty() {
			continue // a range, which is left for the overrides
		}
		port, host, protocol := p.get("containerPort").number(), p.get("hostPort").number(), p.get("protocol")
		udp := strings.EqualFold(protocol.text(), "udp")
		if !udp && !strings.EqualFold(cmp.Or(protocol.peek(), "tcp"), "tcp") {
			protocol.fail("%q is not a protocol; use tcp or udp", protocol.peek())
		}
		if t.networkMode != workload.Bridge && host == port {
			host = 0
		}
		ports.add(mapping("", bare("port", fmt.Sprint(port)), number("hostPort", host), flag("udp", udp)).of(p).whole())
	}
	return ports
}

// probe spells out ECS's default interval, since Holdfast's is shorter.
func probe(f field) *entry {
	command := f.get("command").items()
	if len(command) == 0 || command[0].peek() == "NONE" {
		return nil
	}
	if command[0].text() == "CMD" {
		command = slices.Delete(command, 0, 1)
	}
	interval, timeout, retries, start := f.get("interval"), f.get("timeout"), f.get("retries"), f.get("startPeriod")
	if start.number() == 0 {
		f.source.chose("probe.startPeriod", "%.0fs, for %s", workload.Probe{}.WithDefaults().StartPeriod.Seconds(), f.path)
	}
	return mapping("probe", words("command", f, command).needed(),
		seconds("interval", cmp.Or(interval.number(), 30)).of(interval), seconds("timeout", timeout.number()).of(timeout),
		number("retries", retries.number()).of(retries), seconds("startPeriod", start.number()).of(start)).of(f)
}
