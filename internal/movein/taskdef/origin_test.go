package taskdef

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/test/harness/drafted"
	"github.com/holdfast/holdfast/test/harness/rig"
)

func TestEachDefaultOfECSIsKeptOrReported(t *testing.T) {
	s, notes := imported(t, definition(`, "portMappings": [{"containerPort": 80}], "healthCheck": {"command": ["CMD", "ping"]}`, ""), draft.Options{})
	drafted.WantDefaultsKeptOrReported(t, s, notes, map[string]string{"cpu": "512", "memory": "1024"})
	rig.Contains(t, notes, "changed: family: ", "circuit breaker")
}

func TestSourceThatMustBeRenderedIsCalledThat(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"task.jsonnet", "{family: 'a' + 'b'}", "Jsonnet"},
		{"lib.libsonnet", "function(name) {name: name}", "Jsonnet"},
		{"task.json", "local r = 'x';\n{\n  family: r,\n}", "Jsonnet"},
		{"main.tf", "resource \"aws_ecs_task_definition\" \"a\" {\n  family = \"a\"\n}", "Terraform"},
		{"main.tf.json", `{"resource": {"aws_ecs_task_definition": {}}}`, "Terraform"},
		{"stack.ts", "const a = 1", "a program's source"},
		{"stdin", "import * as aws from '@pulumi/aws';", "a program's source"},
		{"task.json.j2", `{"containerDefinitions": [{% for c in all %}{}{% endfor %}]}`, "a template"},
		{"task.yml", "image: {{ repository }}:{{ tag }}", "a template"},
		{"task.json.erb", `{"cpu": <%= cpu %>}`, "a template"},
		{"task.tftpl", `[%{ for c in all }{}%{ endfor }]`, "a template"},
		{"task.json", "{ {{ if .X }} \"cpu\": 1 {{ end }} }", "a template"},
		{"task.json", `{"family": "{{ must_env "NAME" }}"}`, "a template"},
	} {
		_, err := Import([]draft.File{{Name: c.file, Text: []byte(c.text)}}, draft.Options{})
		rig.Contains(t, fmt.Sprint(err), c.file+": this looks like "+c.want, "--cluster")
	}
	_, err := Import([]draft.File{{Name: "task.json", Text: []byte(`{"family": "aws-cdk-pulumi",}`)}}, draft.Options{})
	rig.Contains(t, fmt.Sprint(err), "task.json:1:")
}

func TestTemplatesCodeWithinAValueIsAPlaceholder(t *testing.T) {
	s, _ := imported(t, definition(`, "environment": [{"name": "A", "value": "<%= a %>"}, {"name": "B", "value": "{% if b %}b{% endif %}"},
{"name": "C", "value": "%{ if c }c%{ endif }"}, {"name": "D", "value": "%d{ISO8601} %{User-Agent}i"}]`, ""), draft.Options{})
	rig.Alike(t, slices.Collect(maps.Keys(s.Env)), []string{"D"})
}

func TestLongNamesThatStartAlikeStayApartAndAreFollowed(t *testing.T) {
	long := strings.Repeat("long-", 10)
	text := strings.ReplaceAll(definition(`, "dependsOn": [{"containerName": "LONGb", "condition": "START"}],
"mountPoints": [{"sourceVolume": "LONGv", "containerPath": "/v"}]},
{"name": "LONGa", "image": "other/a:1"}, {"name": "LONGb", "image": "ghcr.io/acme/b:7"`,
		`, "volumes": [{"name": "LONGv", "efsVolumeConfiguration": {"fileSystemId": "fs-0123abcd", "rootDirectory": "/v"}}]`), "LONG", long)
	s, notes := whole(t, text, draft.Options{Containers: []string{"web"}})
	rig.Alike(t, []int{len(s.Sidecars), len(s.Volumes)}, []int{2, 1})
	rig.Alike(t, slices.Collect(maps.Keys(s.After)), slices.Collect(maps.Keys(s.ReleasedSidecars())))
	rig.Contains(t, fmt.Sprint(s.Overrides.TaskDefinition), "Name:"+s.Mounts[0].Volume)
	rig.Contains(t, notes, "changed: volumes[0].name: the volume is called "+s.Mounts[0].Volume)

	var files []draft.File
	for _, family := range []string{long + "a", long + "b", "My_API", "my-api"} {
		files = append(files, draft.File{Name: family + ".json", Text: []byte(strings.Replace(definition("", ""), "api", family, 1))})
	}
	all, alone := rig.Must(Import(files, draft.Options{}))(t), rig.Must(Import(files[1:2], draft.Options{}))(t)
	rig.Alike(t, len(drafted.Services(t, all)), 4)
	rig.Alike(t, []string{all.Services[1].Name, all.Services[3].Name}, []string{alone.Services[0].Name, "my-api"})
}
