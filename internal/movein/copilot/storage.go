package copilot

import (
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
)

func (s *service) storage() {
	const included = 20 // GiB
	disk, readOnly := s.Get("storage", "ephemeral"), s.Get("storage", "readonly_fs")
	volumes := draft.Mapping("volumes")
	var mounts, roots []*draft.Entry
	for _, v := range s.Get("storage", "volumes").Entries() {
		name := s.volumeNames.Of(v.Key())
		if converted, root := volume(name, v); converted != nil {
			v.NoteName("volume", v.Key(), name)
			volumes.Add(converted.WhollyFrom(v))
			mounts, roots = append(mounts, mount(v, name)), append(roots, root)
		}
	}
	s.keys.Add(
		draft.If(disk.Number(included) != included, copyNumber("ephemeralStorage", disk, included)),
		draft.Flag("readOnlyRoot", readOnly.Flag(false)).From(readOnly),
		volumes,
		draft.InlineList("mounts", mounts...).From(s.Get("storage", "volumes")),
	)
	s.overrides("taskDefinition").Add(draft.InlineList("Volumes", roots...))
}

// volume converts a volume, and returns the override for its root directory if it has one.
func volume(name string, v draft.Field) (converted, root *draft.Entry) {
	efs := v.Get("efs")
	if !isEnabled(efs) {
		return draft.InlineMapping(name), nil
	}
	id := efs.Get("id")
	if !id.Is(template.Scalar) || id.Word() == "" {
		v.Drop("the manifest does not give the file system's id, so nothing is mounted; " +
			"add the volume with efs.fileSystem and efs.accessPoint. " +
			"One that Copilot made is deleted with its last workload, so copy its files first")
		return nil, nil
	}
	efs.Get("auth", "iam").Flag(false)
	efs.Note(draft.Changed, "it is mounted with IAM and TLS, from the environment's VPC; "+
		"name its mount targets' group as efs.securityGroup")
	if directory := efs.Get("root_dir").Word(); directory != "" && directory != "/" {
		settings := draft.InlineMapping("EFSVolumeConfiguration",
			copyText("FilesystemId", id), fromPattern("RootDirectory", directory))
		root = draft.InlineMapping("", draft.Text("Name", name), settings).WhollyFrom(efs.Get("root_dir")).Needing(v, "")
	}
	fileSystem, accessPoint := copyText("fileSystem", id), copyText("accessPoint", efs.Get("auth", "access_point_id"))
	return draft.InlineMapping(name, draft.InlineMapping("efs", fileSystem, accessPoint)), root
}

// mount converts a mount, which in Copilot is read-only by default.
func mount(f draft.Field, volume string) *draft.Entry {
	return draft.InlineMapping("",
		fromPattern("volume", volume),
		copyText("path", f.Get("path")),
		draft.Flag("readOnly", f.Get("read_only").Flag(true)),
	).WhollyFrom(f)
}
