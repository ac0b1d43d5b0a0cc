package taskdef

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/model/schema"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/workload"
)

// Convert returns all that the task definition says of its service, in an environment of a region.
// The vault names the secrets that it spells out. A value that ECS would refuse is left in t.Fault.
func (t *Task) Convert(region string, vault draft.Vault) *draft.Service {
	t.Region, t.Vault, t.Released = region, vault, map[string]*ReleasedSidecar{}
	return &draft.Service{Source: t.Source, Keys: t.service()}
}

func (t *Task) service() *draft.Entry {
	t.nameParts()
	t.noteFamily()
	s := draft.Mapping(t.name, draft.Mapping("image", draft.Text("repository", t.Image.Repository).Vital(),
		t.Main.Get("repositoryCredentials", "credentialsParameter").Copy("credentials")).Vital())
	s.Add(t.platform()...)
	logs := t.logs()
	size, limits := t.size()
	s.Add(size...)

	if name := t.Main.Get("name"); name.Text() != workload.MainContainer {
		name.Note(draft.Changed, "Holdfast calls the main container %s; update whatever looks for %s",
			workload.MainContainer, name.Peek())
	}
	if essential := t.Main.Get("essential"); !essential.Flag(true) {
		essential.Drop("the main container is always essential")
	}
	ports := t.ports(t.Main)
	if i := slices.IndexFunc(ports.Children, func(p *draft.Entry) bool { return !p.Has("udp") }); i >= 0 {
		for _, part := range ports.Children[i].Children {
			s.Add(draft.Bare(part.Key, part.Value()).From(ports.Children[i].Origin))
		}
		ports.Children = slices.Delete(ports.Children, i, i+1)
	}
	t.Chose("count", "1; set count or scaling to what the old service has")
	s.Add(draft.Bare("count", "1"), ports)
	s.Add(t.container(t.Main)...)
	s.Add(t.sidecars(limits.sidecarsFit), t.volumes(), logs, t.placement())

	storage := t.Definition.Get("ephemeralStorage", "sizeInGiB")
	s.Add(draft.NonZero("ephemeralStorage", storage.Number(0)).From(storage), t.tags())
	t.noteNewRoles()
	s.Add(t.role("taskRole", t.Definition.Get("taskRoleArn")), t.role("executionRole", t.executionRole()))
	container := t.containerOverrides(t.Main).Add(limits.main...)
	definition := t.overrides("taskDefinition", t.Definition, schema.TaskDefinition)
	return s.Add(draft.Mapping("overrides", container, definition))
}

func (t *Task) noteFamily() {
	const newFamily = "Holdfast gives the tasks a new family; update whatever looks for %s"
	if family := t.family(); family.Given() {
		family.Note(draft.Changed, newFamily, family.Peek())
	} else {
		family.Note(draft.Changed, newFamily, "the old one")
	}
}

func (t *Task) tags() *draft.Entry {
	tags := draft.Mapping("tags")
	for _, tag := range cmp.Or(present(t.document.Get("tags")), t.Definition.Get("tags")).Items() {
		if IsHoldfastTag(tag) {
			tag.Drop("Holdfast sets %s itself", record.EnvironmentTag)
		} else {
			tags.Put(draft.Text(tag.Get("key").Text(), tag.Get("value").Text()).From(tag))
		}
	}
	return tags
}

// IsHoldfastTag reports whether a tag is one that Holdfast sets itself.
func IsHoldfastTag(tag draft.Field) bool {
	return strings.EqualFold(tag.Get("key").Peek(), record.EnvironmentTag)
}

func (t *Task) platform() []*draft.Entry {
	platform, mode := t.Definition.Get("runtimePlatform"), t.Definition.Get("networkMode")
	if system := platform.Get("operatingSystemFamily"); !strings.EqualFold(cmp.Or(system.Text(), "LINUX"), "LINUX") {
		system.Fail("Holdfast runs Linux tasks only; leave this service where it is")
	}
	switch architecture := platform.Get("cpuArchitecture"); strings.ToUpper(architecture.Text()) {
	case "ARM64":
		t.Architecture = workload.ARM64
	case "X86_64":
	case "":
		t.Chose("architecture", "amd64")
	default:
		architecture.Fail("%q is not an architecture; use X86_64 or ARM64", architecture.Peek())
	}
	t.readCapacity()
	t.networkMode = workload.NetworkMode(strings.ToLower(mode.Text()))
	if t.networkMode == "" {
		t.networkMode = workload.AWSVPC
		if t.OnEC2 {
			t.networkMode = workload.Bridge
		}
		t.Chose("networkMode", "%s, as in ECS", t.networkMode)
	}
	return []*draft.Entry{
		draft.If(t.OnEC2, draft.Text("capacity", string(workload.EC2))),
		draft.If(t.networkMode != workload.AWSVPC, draft.Text("networkMode", string(t.networkMode)).From(mode)),
		draft.If(t.Architecture != "" || t.OnEC2,
			draft.Text("architecture", string(cmp.Or(t.Architecture, workload.AMD64)))),
	}
}

func (t *Task) readCapacity() {
	var kinds []string
	for _, kind := range t.Definition.Get("requiresCompatibilities").Items() {
		if name := strings.ToUpper(kind.Text()); name == "FARGATE" || name == "EC2" {
			kinds = append(kinds, name)
		} else {
			kind.Drop("Holdfast runs tasks on Fargate or on EC2")
		}
	}
	if len(kinds) == 1 {
		t.OnEC2 = kinds[0] == "EC2"
		return
	}
	if t.onlyContainers && !slices.ContainsFunc(t.containers, needsInstance) {
		t.Chose("capacity", "fargate, since the containers can run on Fargate")
		return
	}
	isOnHost := func(volume draft.Field) bool { return volume.Get("host", "sourcePath").Given() }
	t.OnEC2 = !strings.EqualFold(t.Definition.Get("networkMode").Peek(), string(workload.AWSVPC)) ||
		!t.Definition.Get("cpu").Given() ||
		t.Definition.Get("placementConstraints").Given() ||
		slices.ContainsFunc(t.Definition.Get("volumes").Items(), isOnHost)
	if t.OnEC2 {
		t.Chose("capacity", "ec2, since Fargate could not run the task definition as it stands")
	} else {
		t.Chose("capacity", "fargate, since the task definition can run on Fargate")
	}
}

// needsInstance reports whether a container asks for something that Fargate does not offer.
func needsInstance(c draft.Field) bool {
	return slices.ContainsFunc([]string{"links", "hostname", "extraHosts", "dnsServers", "resourceRequirements"},
		func(key string) bool { return c.Get(key).Given() }) ||
		strings.EqualFold(c.Get("privileged").Peek(), "true") ||
		slices.ContainsFunc(c.Get("portMappings").Items(), func(p draft.Field) bool {
			return p.Get("hostPort").Given() && p.Get("hostPort").Peek() != p.Get("containerPort").Peek()
		})
}

func (t *Task) placement() *draft.Entry {
	expressions := draft.List("memberOf")
	for _, constraint := range t.Definition.Get("placementConstraints").Items() {
		if kind := constraint.Get("type"); kind.Peek() == "memberOf" {
			kind.MarkRead()
			constraint.Note(draft.Changed, "the constraint is set on the service")
			expressions.Add(constraint.Get("expression").Copy(""))
		}
	}
	return draft.Mapping("placement", expressions.Vital()).From(t.Definition.Get("placementConstraints"))
}

func (t *Task) volumes() *draft.Entry {
	volumes := draft.Mapping("volumes")
	for _, v := range t.Definition.Get("volumes").Items() {
		if late := v.Get("configuredAtLaunch"); strings.EqualFold(late.Peek(), "true") {
			late.Note(draft.Changed,
				"the service must describe this volume; give it overrides.service.VolumeConfigurations")
		}
		old := v.Get("name").Text()
		v.Get("name").NoteName("volume", old, t.volumeNames.Of(old))
		volumes.Put(draft.Mapping(t.volumeNames.Of(old),
			v.Get("host", "sourcePath").Copy("hostPath"),
			efs(v.Get("efsVolumeConfiguration"))).From(v).Whole().KeptEmpty())
	}
	return volumes
}

func efs(f draft.Field) *draft.Entry {
	if !f.Given() {
		return nil
	}
	access := f.Get("authorizationConfig")
	if root := f.Get("rootDirectory"); root.Peek() == "/" {
		root.MarkRead()
	}
	encrypted, asRole := f.Get("transitEncryption").Text(), access.Get("iam").Text()
	if encrypted != "ENABLED" || asRole != "ENABLED" {
		f.Note(draft.Changed, "Holdfast mounts with TLS, under the task's role")
	}
	f.Source.About("efs.securityGroup").With(f).Note(draft.Chosen,
		"none; name the mount targets' group, or let the new tasks in yourself")
	return draft.Mapping("efs",
		draft.Text("fileSystem", f.Get("fileSystemId").Text()),
		access.Get("accessPointId").Copy("accessPoint"))
}
