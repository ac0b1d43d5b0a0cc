package taskdef

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/holdfast/holdfast/config"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/rig"
	"github.com/holdfast/holdfast/test/harness/taskdef"
	"github.com/holdfast/holdfast/workload"
)

// Synthesis is too slow for a property, so this works the task definition out from the config's values.
// test/cli makes the same comparison with a few synthesized ones.
func TestEveryDifferenceFromTheTaskDefinitionIsReported(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := taskdef.Generator.Draw(t, "task definition")
		s, notes := whole(t, text, draft.Options{Containers: []string{"web"}, Region: taskdef.Region})
		modelled, _ := json.Marshal(modelTask(s))
		before, _ := template.ParseJSON([]byte(text))
		after, _ := template.ParseJSON(modelled)
		rig.Alike(t, taskdef.Unreported(before, after, notes), nil)
	})
}

type object = map[string]any

func each[V any](values map[string]V, item func(string, V) object) (items []any) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		items = append(items, item(name, values[name]))
	}
	return items
}

func modelTask(s *config.Service) object {
	main := workload.Sidecar{Image: s.Image.Repository + ":1", Container: s.Container}
	main.Ports, main.Overrides.Container = s.AllPorts(), s.Overrides.Container
	containers := []any{modelContainer("app", main, s.Secrets, s.Logs.Group)}
	for name, sidecar := range s.Sidecars {
		containers = append(containers, modelContainer(name, sidecar.Sidecar, sidecar.Secrets, s.Logs.Group))
	}
	settings := s.WithDefaults()
	return overridden(object{
		"Cpu": s.CPU, "Memory": s.Memory, "NetworkMode": settings.NetworkMode, "ContainerDefinitions": containers,
		"RequiresCompatibilities": []string{strings.ToUpper(string(settings.Capacity))},
		"TaskRoleArn":             s.TaskRole, "ExecutionRoleArn": s.ExecutionRole, "RuntimePlatform": object{"OperatingSystemFamily": "LINUX"},
		"Volumes": each(s.Volumes, func(name string, v workload.Volume) object {
			return object{"Name": name, "Host": object{"SourcePath": v.HostPath}, "EFSVolumeConfiguration": object{
				"FilesystemId": cmp.Or(v.EFS, &workload.EFS{}).FileSystem, "TransitEncryption": "ENABLED", "AuthorizationConfig": object{"IAM": "ENABLED"},
			}}
		}),
	}, s.Overrides.TaskDefinition)
}

func modelContainer(name string, c workload.Sidecar, secrets map[string]config.Secret, logGroup string) object {
	var ports, mounts []any
	for _, p := range c.Ports {
		ports = append(ports, object{"ContainerPort": p.Port, "Protocol": map[bool]string{false: "tcp", true: "udp"}[p.UDP]})
	}
	for _, m := range c.Mounts {
		mounts = append(mounts, object{"SourceVolume": m.Volume, "ContainerPath": m.Path, "ReadOnly": m.ReadOnly})
	}
	probe := cmp.Or(c.Probe, &workload.Probe{}).WithDefaults()
	return overridden(object{
		"Name": name, "Image": c.Image, "Essential": c.IsEssential(), "Cpu": c.CPU, "Memory": c.Memory, "MemoryReservation": c.MemoryReservation,
		"Command": c.Command, "EntryPoint": c.EntryPoint, "User": c.User, "WorkingDirectory": c.WorkingDirectory, "DockerLabels": c.Labels,
		"StopTimeout": c.StopTimeout.Seconds(), "ReadonlyRootFilesystem": c.ReadOnlyRoot, "PortMappings": ports, "MountPoints": mounts,
		"LinuxParameters": object{"InitProcessEnabled": c.Init}, "RestartPolicy": object{"Enabled": c.Restart},
		"LogConfiguration": object{"LogDriver": "awslogs", "Options": object{"awslogs-group": logGroup, "awslogs-region": taskdef.Region}},
		"HealthCheck": object{
			"Command": probe.Command, "Interval": probe.Interval.Seconds(), "Timeout": probe.Timeout.Seconds(),
			"Retries": probe.Retries, "StartPeriod": probe.StartPeriod.Seconds(),
		},
		"Environment": each(c.Env, func(name, value string) object { return object{"Name": name, "Value": value} }),
		"Secrets":     each(secrets, func(name string, s config.Secret) object { return object{"Name": name, "ValueFrom": s.SSM} }),
		"Ulimits": each(c.Ulimits, func(name string, u workload.Ulimit) object {
			return object{"Name": name, "SoftLimit": u.Soft, "HardLimit": u.Hard}
		}),
		"DependsOn": each(c.After, func(name string, m workload.Milestone) object {
			return object{"ContainerName": name, "Condition": strings.ToUpper(string(m))}
		}),
	}, c.Overrides.Container)
}

// overridden merges as docs/configuration.md#overrides says, for task definitions with one volume and one numbered port to a container.
func overridden(written, override object) object {
	for key, value := range override {
		inner, isMapping := written[key].(object)
		items, _ := written[key].([]any)
		switch {
		case isMapping:
			overridden(inner, value.(object))
		case len(items) > 0 && value.([]any)[0].(object)["ContainerPortRange"] == nil:
			overridden(items[0].(object), value.([]any)[0].(object))
		case len(items) > 0:
			written[key] = append(items, value.([]any)...)
		default:
			written[key] = value
		}
	}
	return written
}
