package taskdef

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/model/schema"
	"github.com/holdfast/holdfast/workload"
)

func (t *task) service() *entry {
	s := mapping(t.name, mapping("image", quoted("repository", t.image.Repository).needed(),
		copied("credentials", t.main.get("repositoryCredentials").get("credentialsParameter"))).needed())
	s.add(t.platform()...)
	logs := t.logs()
	size, limits := t.size()
	s.add(size...)

	if name := t.main.get("name"); name.text() != workload.MainContainer {
		name.note(Changed, "Holdfast calls the main container %s; update whatever looks for %s", workload.MainContainer, name.peek())
	}
	if essential := t.main.get("essential"); !essential.flag(true) {
		essential.drop("the main container is always essential")
	}
	ports := t.ports(t.main)
	if i := slices.IndexFunc(ports.children, func(p *entry) bool { return !p.has("udp") }); i >= 0 {
		for _, part := range ports.children[i].children {
			s.add(bare(part.key, part.node.Value).of(ports.children[i].from))
		}
		ports.children = slices.Delete(ports.children, i, i+1)
		t.chose("routes", "none, so no request reaches the port; add the old listener rule's path or host, and its healthCheck")
	}
	t.chose("count", "1; set count or scaling to what the old service has")
	s.add(bare("count", "1"), ports).add(t.container(t.main)...).add(t.sidecars(limits.sidecarsFit), t.volumes(), logs, t.placement())

	storage := t.definition.get("ephemeralStorage").get("sizeInGiB")
	s.add(number("ephemeralStorage", storage.number()).of(storage), t.tags())
	s.add(t.role("taskRole", t.definition.get("taskRoleArn")), t.role("executionRole", t.executionRole()))
	container := t.containerOverrides(t.main).add(limits.main...)
	return s.add(mapping("overrides", container, t.overrides("taskDefinition", t.definition, schema.TaskDefinition)))
}

func (t *task) tags() *entry {
	tags := mapping("tags")
	for _, tag := range cmp.Or(present(t.document.get("tags")), t.definition.get("tags")).items() {
		if isHoldfasts(tag) {
			tag.drop("Holdfast sets %s itself", record.EnvironmentTag)
		} else {
			tags.put(quoted(tag.get("key").text(), tag.get("value").text()).of(tag))
		}
	}
	return tags
}

func isHoldfasts(tag field) bool {
	return strings.EqualFold(tag.get("key").peek(), record.EnvironmentTag)
}

func (t *task) platform() []*entry {
	platform, mode := t.definition.get("runtimePlatform"), t.definition.get("networkMode")
	if system := platform.get("operatingSystemFamily"); !strings.EqualFold(cmp.Or(system.text(), "LINUX"), "LINUX") {
		system.fail("Holdfast runs Linux tasks only; leave this service where it is")
	}
	switch architecture := platform.get("cpuArchitecture"); strings.ToUpper(architecture.text()) {
	case "ARM64":
		t.architecture = workload.ARM64
	case "X86_64":
	case "":
		t.chose("architecture", "amd64")
	default:
		architecture.fail("%q is not an architecture; use X86_64 or ARM64", architecture.peek())
	}
	t.readCapacity()
	t.networkMode = workload.NetworkMode(strings.ToLower(mode.text()))
	if t.networkMode == "" {
		if t.networkMode = workload.AWSVPC; t.onEC2 {
			t.networkMode = workload.Bridge
		}
		t.chose("networkMode", "%s, as in ECS", t.networkMode)
	}
	return []*entry{
		only(t.onEC2, quoted("capacity", string(workload.EC2))),
		only(t.networkMode != workload.AWSVPC, quoted("networkMode", string(t.networkMode)).of(mode)),
		only(t.architecture != "" || t.onEC2, quoted("architecture", string(cmp.Or(t.architecture, workload.AMD64)))),
	}
}

func (t *task) readCapacity() {
	var kinds []string
	for _, kind := range t.definition.get("requiresCompatibilities").items() {
		if name := strings.ToUpper(kind.text()); name == "FARGATE" || name == "EC2" {
			kinds = append(kinds, name)
		} else {
			kind.drop("Holdfast runs tasks on Fargate or on EC2")
		}
	}
	if len(kinds) == 1 {
		t.onEC2 = kinds[0] == "EC2"
		return
	}
	if t.onlyContainers && !slices.ContainsFunc(t.containers, needsInstance) {
		t.chose("capacity", "fargate, since the containers can run on Fargate")
		return
	}
	t.onEC2 = !strings.EqualFold(t.definition.get("networkMode").peek(), string(workload.AWSVPC)) || t.definition.get("cpu").empty() ||
		!t.definition.get("placementConstraints").empty() ||
		slices.ContainsFunc(t.definition.get("volumes").items(), func(v field) bool { return !v.get("host").get("sourcePath").empty() })
	if t.onEC2 {
		t.chose("capacity", "ec2, since Fargate could not run the task definition as it stands")
	} else {
		t.chose("capacity", "fargate, since the task definition can run on Fargate")
	}
}

// needsInstance reports whether a container asks for something that Fargate does not offer.
func needsInstance(c field) bool {
	return slices.ContainsFunc([]string{"links", "hostname", "extraHosts", "dnsServers", "resourceRequirements"},
		func(key string) bool { return !c.get(key).empty() }) ||
		strings.EqualFold(c.get("privileged").peek(), "true") ||
		slices.ContainsFunc(c.get("portMappings").items(), func(p field) bool {
			return !p.get("hostPort").empty() && p.get("hostPort").peek() != p.get("containerPort").peek()
		})
}

func (t *task) placement() *entry {
	expressions := list("memberOf")
	for _, constraint := range t.definition.get("placementConstraints").items() {
		if kind := constraint.get("type"); kind.peek() == "memberOf" {
			kind.take()
			constraint.note(Changed, "the constraint is set on the service")
			expressions.add(copied("", constraint.get("expression")))
		}
	}
	return mapping("placement", expressions.needed()).of(t.definition.get("placementConstraints"))
}

func (t *task) volumes() *entry {
	volumes := mapping("volumes")
	for _, v := range t.definition.get("volumes").items() {
		if late := v.get("configuredAtLaunch"); strings.EqualFold(late.peek(), "true") {
			late.note(Changed, "the service must describe this volume; give it overrides.service.VolumeConfigurations")
		}
		volumes.put(mapping(v.get("name").text(), copied("hostPath", v.get("host").get("sourcePath")), efs(v.get("efsVolumeConfiguration"))).of(v).whole().keptEmpty())
	}
	return volumes
}

func efs(f field) *entry {
	if f.empty() {
		return nil
	}
	access := f.get("authorizationConfig")
	if root := f.get("rootDirectory"); root.peek() == "/" {
		root.take()
	}
	if encrypted, asRole := f.get("transitEncryption").text(), access.get("iam").text(); encrypted != "ENABLED" || asRole != "ENABLED" {
		f.note(Changed, "Holdfast mounts with TLS, under the task's role")
	}
	f.source.chose("efs.securityGroup", "none; name the mount targets' group, or let the new tasks in yourself")
	return mapping("efs", quoted("fileSystem", f.get("fileSystemId").text()), copied("accessPoint", access.get("accessPointId")))
}
