package workload

import (
	"reflect"
	"testing"
)

func TestOverriddenLeavesItsSettingsAsTheyWere(t *testing.T) {
	build := func() Settings {
		type list = []map[string]any
		container := Container{Env: map[string]string{"A": "a"}, Ports: []Port{{Port: 81}}, Mounts: []Mount{{Volume: "a", Path: "/a"}}}
		properties := Properties{
			"Environment":  list{{"Name": "A", "Value": "b"}},
			"PortMappings": list{{"ContainerPort": 81, "Protocol": "udp"}},
			"MountPoints":  list{{"ContainerPath": "/a", "SourceVolume": "b"}},
		}
		return Settings{
			Container: container,
			Sidecars:  map[string]Sidecar{"agent": {Container: container, Overrides: SidecarOverrides{properties}}},
			Volumes:   map[string]Volume{"a": {EFS: &EFS{FileSystem: "fs-1"}}},
			Overrides: Overrides{
				Container:      properties,
				TaskDefinition: Properties{"Volumes": list{{"Name": "a", "EFSVolumeConfiguration": map[string]string{"FilesystemId": "fs-2"}}}},
			},
		}
	}
	s := build()
	got := s.Overridden()
	want := Container{Env: map[string]string{"A": "b"}, Ports: []Port{{Port: 81, UDP: true}}, Mounts: []Mount{{Volume: "b", Path: "/a"}}}
	if !reflect.DeepEqual(got.Container, want) || !reflect.DeepEqual(got.Sidecars["agent"].Container, want) || got.Volumes["a"].EFS.FileSystem != "fs-2" {
		t.Errorf("got %+v", got)
	}
	if !reflect.DeepEqual(s, build()) {
		t.Errorf("the settings became %+v", s)
	}
}
