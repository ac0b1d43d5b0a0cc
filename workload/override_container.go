package workload

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// changeContainer treats the main container as a sidecar like the others.
func (s *Settings) changeContainer(name string, change func(*Sidecar)) {
	if name != MainContainer {
		sidecar := s.Sidecars[name]
		change(&sidecar)
		s.Sidecars[name] = sidecar
		return
	}
	main := Sidecar{Container: s.Container}
	main.Ports = s.AllPorts()
	change(&main)
	s.Container = main.Container
	if s.Port != 0 && !main.Ports[0].UDP {
		s.HostPort, s.Ports = main.Ports[0].HostPort, main.Ports[1:]
	} else if s.Port != 0 {
		s.Port, s.HostPort = 0, 0
	}
}

func (s Settings) readContainer(o override, name string) {
	set := func(property, key string, change func(*Sidecar, override)) {
		value := o.get(property)
		value.standsFor(key, value.isKnown(), func(s *Settings) { s.changeContainer(name, func(c *Sidecar) { change(c, value) }) })
	}
	number := func(property, key string, read func(override) (int, bool), change func(*Sidecar, int)) {
		if n, ok := read(o.get(property)); ok {
			set(property, key, func(c *Sidecar, _ override) { change(c, n) })
		}
	}
	set("Command", "command", func(c *Sidecar, o override) { c.Command = o.texts() })
	set("EntryPoint", "entryPoint", func(c *Sidecar, o override) { c.EntryPoint = o.texts() })
	set("User", "user", func(c *Sidecar, o override) { c.User = o.text() })
	set("WorkingDirectory", "workingDirectory", func(c *Sidecar, o override) { c.WorkingDirectory = o.text() })
	set("ReadonlyRootFilesystem", "readOnlyRoot", func(c *Sidecar, o override) { c.ReadOnlyRoot = o.value == true })
	set("DockerLabels", "labels", func(c *Sidecar, o override) { c.Labels = o.textsOver(c.Labels) })
	set("Environment", "env", overrideEnv)
	set("DependsOn", "after", overrideAfter)
	set("MountPoints", "mounts", overrideMounts)
	number("StopTimeout", "stopTimeout", override.positive, func(c *Sidecar, n int) { c.StopTimeout = inSeconds(n) })
	number("MemoryReservation", "memoryReservation", override.positive, func(c *Sidecar, n int) { c.MemoryReservation = n })
	if name != MainContainer { // which has no such keys
		number("Cpu", "cpu", override.whole, func(c *Sidecar, n int) { c.CPU = n })
		number("Memory", "memory", override.positive, func(c *Sidecar, n int) { c.Memory = n })
	}
	ulimits, mappings := readUlimits(o.get("Ulimits")), s.readPortMappings(o.get("PortMappings"))
	set("Ulimits", "ulimits", func(c *Sidecar, _ override) {
		c.Ulimits = cloned(c.Ulimits)
		maps.Copy(c.Ulimits, ulimits)
	})
	set("PortMappings", "ports", func(c *Sidecar, _ override) { c.Ports = overridePorts(c.Ports, mappings) })
	s.readLogs(o.get("LogConfiguration"), name)
}

func overrideEnv(c *Sidecar, o override) {
	c.Env = cloned(c.Env)
	for _, item := range o.items() {
		name, value := item.get("Name").text(), item.get("Value")
		if value.isSet() || c.Env[name] == "" {
			c.Env[name] = value.text()
		}
	}
}

func overrideAfter(c *Sidecar, o override) {
	c.After = cloned(c.After)
	for _, item := range o.items() {
		if other, condition := item.get("ContainerName").text(), item.get("Condition"); !condition.isDeferred() {
			c.After[other] = cmp.Or(Milestone(strings.ToLower(condition.text())), c.After[other])
		}
	}
}

func overrideMounts(c *Sidecar, o override) {
	c.Mounts = slices.Clone(c.Mounts)
	places := indexBy(c.Mounts, func(m Mount) string { return m.Path })
	for _, item := range o.items() {
		path := item.get("ContainerPath").text()
		if _, mounted := places[path]; !mounted {
			places[path], c.Mounts = len(c.Mounts), append(c.Mounts, Mount{Path: path})
		}
		mount := &c.Mounts[places[path]]
		mount.Volume = cmp.Or(item.get("SourceVolume").text(), mount.Volume)
	}
}

// indexBy returns the place of the first item with each key, which is the one that an override merges over.
func indexBy[T any, K comparable](items []T, key func(T) K) map[K]int {
	places := map[K]int{}
	for i, item := range slices.Backward(items) {
		places[key(item)] = i
	}
	return places
}

func readUlimits(o override) map[string]Ulimit {
	all := map[string]Ulimit{}
	for _, item := range o.items() {
		soft, hasSoft := item.get("SoftLimit").whole()
		hard, hasHard := item.get("HardLimit").whole()
		if name := item.get("Name"); hasSoft && hasHard && name.isKnown() {
			all[name.text()] = Ulimit{soft, hard}
		}
	}
	return all
}

// A portMapping is what an override says of one port.
type portMapping struct {
	port     int
	hostPort *int
	udp      *bool
}

func (s Settings) readPortMappings(o override) (all []portMapping) {
	for _, item := range o.items() {
		port, ok := item.get("ContainerPort").whole()
		if !ok { // a range, which no key can say
			continue
		}
		mapping := portMapping{port: port}
		if host, ok := item.get("HostPort").whole(); ok && (host != port || s.NetworkMode == Bridge) {
			mapping.hostPort = &host
		}
		if udp, ok := choice(item.get("Protocol"), map[string]bool{"tcp": false, "udp": true, "TCP": false, "UDP": true}); ok {
			mapping.udp = &udp
		}
		all = append(all, mapping)
	}
	return all
}

func overridePorts(ports []Port, mappings []portMapping) []Port {
	ports = slices.Clone(ports)
	// Over no ports at all, the list stays as it is written, and may have one number for both protocols.
	places, merges := indexBy(ports, func(p Port) int { return p.Port }), len(ports) > 0
	for _, m := range mappings {
		if _, mapped := places[m.port]; !mapped || !merges {
			places[m.port], ports = len(ports), append(ports, Port{Port: m.port})
		}
		port := &ports[places[m.port]]
		port.HostPort, port.UDP = *cmp.Or(m.hostPort, &port.HostPort), *cmp.Or(m.udp, &port.UDP)
	}
	return ports
}

func (s Settings) readLogs(o override, container string) {
	options := o.get("Options")
	group := options.get("awslogs-group")
	group.standsFor("logs.group", group.text() != "", func(s *Settings) { s.Logs.Group, s.Logs.RetentionDays = group.text(), 0 })
	routed := container == MainContainer && s.Logs.FireLens != nil && cmp.Or(o.get("LogDriver").text(), "awsfirelens") == "awsfirelens"
	options.standsFor("logs.fireLens.options", routed && options.isSet(), func(s *Settings) {
		s.Logs.FireLens = new(*s.Logs.FireLens)
		s.Logs.FireLens.Options = options.textsOver(s.Logs.FireLens.Options)
	})
}
