package copilot

import (
	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/movein/taskdef"
	"github.com/holdfast/holdfast/internal/review/template"
)

func (s *service) storage() {
	const included = 20 // GiB
	disk, readOnly := s.at("storage", "ephemeral"), s.at("storage", "readonly_fs")
	volumes := mapping(nil)
	var mounts, roots []*yaml.Node
	for _, v := range s.at("storage", "volumes").entries() {
		if converted, root := volume(v); converted != nil {
			extend(volumes, keys{{v.key(), v.givesWhole(converted)}})
			mounts, roots = append(mounts, mount(v, v.key())), append(roots, root)
		}
	}
	s.set(keys{
		{"ephemeralStorage", when(disk.number(included) != included, disk.integer(included))},
		{"readOnlyRoot", readOnly.gives(on(readOnly.flag(false)))},
		{"volumes", volumes},
		{"mounts", s.at("storage", "volumes").gives(list(mounts...))},
	})
	extend(s.overrides("taskDefinition"), keys{{"Volumes", list(roots...)}})
}

// volume converts a volume, and returns the override for its root directory if it has one.
func volume(v field) (converted, root *yaml.Node) {
	efs := v.at("efs")
	if !efs.enabled() {
		return inline(nil), nil
	}
	id := efs.at("id")
	if !id.is(template.Scalar) || id.word() == "" {
		v.leave("the manifest does not give the file system's id, so nothing is mounted; add the volume with efs.fileSystem and efs.accessPoint. " +
			"One that Copilot made is deleted with its last workload, so copy its files first")
		return nil, nil
	}
	efs.at("auth", "iam").flag(false)
	efs.note(taskdef.Changed, "it is mounted with IAM and TLS, from the environment's VPC; name its mount targets' group as efs.securityGroup")
	if directory := efs.at("root_dir").word(); directory != "" && directory != "/" {
		settings := inline(keys{{"FilesystemId", id.text()}, {"RootDirectory", text(directory)}})
		root = efs.at("root_dir").givesWhole(inline(keys{{"Name", literal(v.key())}, {"EFSVolumeConfiguration", settings}}))
	}
	return inline(keys{{"efs", inline(keys{{"fileSystem", id.text()}, {"accessPoint", efs.at("auth", "access_point_id").text()}})}}), root
}

// mount converts a mount, which in Copilot is read-only by default.
func mount(f field, volume string) *yaml.Node {
	return f.givesWhole(inline(keys{{"volume", text(volume)}, {"path", f.at("path").text()}, {"readOnly", on(f.at("read_only").flag(true))}}))
}
