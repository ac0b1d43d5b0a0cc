package taskdef

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/workload"
)

func (t *Task) sidecars(limitsFit bool) *draft.Entry {
	sidecars := draft.Mapping("sidecars")
	for _, c := range t.containers {
		if c == t.Main || c == t.router {
			continue
		}
		name, reference := c.Get("name"), c.Get("image")
		s := draft.Mapping(t.NewName(name.Text())).From(c).KeptEmpty()
		name.NoteName("sidecar", name.Peek(), s.Key)
		if reference.MarkRead(); t.runsMainImage(c) {
			reference.Note(draft.Changed, "the sidecar has the main container's image, so it follows each release")
			c.Get("repositoryCredentials").MarkRead() // with the main container's
		} else if released := t.release(s.Key, c); released != nil {
			s.Add(released)
		} else {
			s.Add(fixedImage(c))
			s.Add(c.Get("repositoryCredentials", "credentialsParameter").Copy("credentials"))
		}
		s.Add(draft.If(!c.Get("essential").Flag(true), draft.Bare("essential", "false").Vital()))
		if cpu, memory := c.Get("cpu"), c.Get("memory"); limitsFit {
			s.Add(draft.NonZero("cpu", cpu.Number(0)).From(cpu), draft.NonZero("memory", memory.Number(0)).From(memory))
		} else {
			dropLimits(c, "the sidecars' limits leave nothing for the main container")
		}
		s.Add(t.ports(c)).Add(t.container(c)...)
		sidecars.Add(s.Add(draft.Mapping("overrides", t.containerOverrides(c))))
	}
	return sidecars
}

// NewName returns what a container is called in the config.
func (t *Task) NewName(name string) string {
	switch {
	case name == NameOf(t.Main):
		return workload.MainContainer
	case t.router.Value != nil && name == NameOf(t.router):
		return workload.LogRouter
	}
	return t.sidecarNames.Of(name)
}

// nameParts gives the sidecars and the volumes names that Holdfast takes.
func (t *Task) nameParts() {
	var sidecars, volumes []string
	for _, c := range t.all {
		if c != t.Main {
			sidecars = append(sidecars, NameOf(c))
		}
	}
	t.sidecarNames = draft.NewNames(sidecars, func(old string) string {
		return draft.NearestSidecarName(old, t.buildsToo(t.named(old)))
	})
	for _, v := range t.Definition.Get("volumes").Items() {
		if name := v.Get("name").Peek(); name != "" {
			volumes = append(volumes, name)
		}
	}
	t.volumeNames = draft.NewNames(volumes, draft.NearestPartName)
}

// notCarried is why a setting goes with a container that it names.
const notCarried = "the container that it names is not carried"

// container returns the keys that the main container and a sidecar share.
func (t *Task) container(c draft.Field) []*draft.Entry {
	env := draft.Mapping("env")
	secrets := draft.Mapping("secrets")
	mounts := draft.List("mounts")
	after := draft.Mapping("after")
	t.secrets[c.Value] = secrets
	for _, v := range c.Get("environment").Items() {
		switch parameter := parameterIn(v.Get("value").Text()); {
		case v.Get("value").IsWithheld():
			secrets.Put(t.SecretVariable(c, v))
		case parameter != "":
			v.Get("value").Note(draft.Changed,
				"the placeholder reads SSM, so the variable is a secret, which ECS reads when a task starts")
			secrets.Put(draft.Mapping(v.Get("name").Text(), draft.Text("ssm", parameter)).From(v).Whole())
		default:
			env.Put(draft.Text(v.Get("name").Text(), v.Get("value").Text()).From(v))
		}
	}
	for _, s := range c.Get("secrets").Items() {
		secrets.Put(t.secret(s))
	}
	for _, m := range c.Get("mountPoints").Items() {
		mounts.Add(draft.Mapping("",
			draft.Text("volume", t.volumeNames.Of(m.Get("sourceVolume").Text())),
			draft.Text("path", m.Get("containerPath").Text()),
			draft.Flag("readOnly", m.Get("readOnly").Flag(false))).From(m).Whole())
	}
	for _, d := range c.Get("dependsOn").Items() {
		other, condition := d.Get("containerName").Text(), strings.ToLower(d.Get("condition").Text())
		after.Put(draft.Text(t.NewName(other), condition).From(d).Needing(t.named(other), notCarried))
	}
	entryPoint := c.Get("entryPoint")
	command := c.Get("command")
	stop := c.Get("stopTimeout")
	readOnly := c.Get("readonlyRootFilesystem")
	return append([]*draft.Entry{
		entryPoint.CopyWords("entryPoint", entryPoint.Items()), command.CopyWords("command", command.Items()),
		c.Get("user").Copy("user"), c.Get("workingDirectory").Copy("workingDirectory"),
		env, secrets, mounts, after, probe(c.Get("healthCheck")),
		draft.Seconds("stopTimeout", stop.Number(0)).From(stop),
		draft.Flag("readOnlyRoot", readOnly.Flag(false)).From(readOnly),
	}, runtime(c)...)
}

// runtime returns what a container is run with, beside its command and its variables.
func runtime(c draft.Field) []*draft.Entry {
	files, ulimits, labels := draft.List("envFiles"), draft.Mapping("ulimits"), draft.Mapping("labels")
	for _, f := range c.Get("environmentFiles").Items() {
		f.Get("type").MarkRead() // s3 is the only one
		files.Add(draft.Text("", f.Get("value").Text()).From(f))
	}
	for _, u := range c.Get("ulimits").Items() {
		ulimits.Put(draft.Mapping(u.Get("name").Text(),
			draft.Bare("soft", u.Get("softLimit").Text()),
			draft.Bare("hard", u.Get("hardLimit").Text())).From(u).Whole())
	}
	for _, label := range c.Get("dockerLabels").Children() {
		if label.Key() == image.Label {
			label.Drop("Holdfast sets this label itself")
		} else {
			labels.Add(draft.Text(label.Key(), label.Text()).From(label))
		}
	}
	starts := c.Get("linuxParameters", "initProcessEnabled")
	restarts := c.Get("restartPolicy", "enabled")
	reserved := c.Get("memoryReservation")
	if restarts.Flag(false) {
		c.Get("restartPolicy").Note(draft.Changed,
			"the container is restarted if it had run for five minutes, and exits with anything but 0")
	}
	c.Get("restartPolicy").Skip("ignoredExitCodes", "restartAttemptPeriod")
	return []*draft.Entry{
		files,
		draft.Flag("init", starts.Flag(false)).From(starts),
		draft.Flag("restart", restarts.Flag(false)).From(restarts),
		draft.NonZero("memoryReservation", reserved.Number(0)).From(reserved), ulimits, labels,
	}
}

func (t *Task) ports(c draft.Field) *draft.Entry {
	ports := draft.List("ports")
	for _, p := range c.Get("portMappings").Items() {
		if !p.Get("containerPort").Given() {
			continue // a range, which is left for the overrides
		}
		port, host, protocol := p.Get("containerPort").Number(0), p.Get("hostPort").Number(0), p.Get("protocol")
		udp := strings.EqualFold(protocol.Text(), "udp")
		if !udp && !strings.EqualFold(cmp.Or(protocol.Peek(), "tcp"), "tcp") {
			protocol.Fail("%q is not a protocol; use tcp or udp", protocol.Peek())
		}
		if t.networkMode != workload.Bridge && host == port {
			host = 0
		}
		ports.Add(draft.Mapping("",
			draft.Bare("port", fmt.Sprint(port)),
			draft.NonZero("hostPort", host),
			draft.Flag("udp", udp)).From(p).Whole())
	}
	return ports
}

// probe spells out ECS's default interval and start period, which are not Holdfast's.
func probe(f draft.Field) *draft.Entry {
	command := f.Get("command").Items()
	if len(command) == 0 || command[0].Peek() == "NONE" {
		return nil
	}
	if command[0].Text() == "CMD" {
		command = slices.Delete(command, 0, 1)
	}
	interval, timeout, retries, start := f.Get("interval"), f.Get("timeout"), f.Get("retries"), f.Get("startPeriod")
	return draft.Mapping("probe", f.CopyWords("command", command).Vital(),
		draft.Seconds("interval", cmp.Or(interval.Number(0), 30)).From(interval),
		draft.Seconds("timeout", timeout.Number(0)).From(timeout),
		draft.NonZero("retries", retries.Number(0)).From(retries),
		start.Period("startPeriod", time.Duration(start.Number(0))*time.Second)).From(f)
}
