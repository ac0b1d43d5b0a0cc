package copilot

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/movein/taskdef"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/workload"
)

// A service is a workload in one environment, on its way to being a service of the config.
type service struct {
	field
	env *environment
	out *yaml.Node
}

func (s *service) set(entries keys) { extend(s.out, entries) }

func (s *service) convert() *yaml.Node {
	s.image()
	s.size()
	s.serve()
	if s.kind == scheduledJob {
		s.job()
	} else {
		s.count()
	}
	s.set(s.container(s.field, s.at("image")))
	s.storage()
	s.logs()
	s.deployment()
	exec, groups := s.at("exec"), s.at("network", "vpc", "security_groups")
	if exec.is(template.Map) {
		exec = exec.at("enable")
	}
	if groups.is(template.Map) {
		groups = groups.at("groups")
	}
	s.set(keys{
		{"exec", exec.gives(on(exec.flag(false)))},
		{"securityGroups", groups.all(field.textOrImport)},
		{"sidecars", s.at("sidecars").each(s.sidecar)},
	})
	s.tracing()
	s.taskOverrides()
	if s.kind == workerService {
		s.at("type").note(taskdef.Changed, "the worker's queue is part of Copilot's stack, and is deleted with it; "+
			"make a queue, set COPILOT_QUEUE_URI under env, and allow receiving and deleting its messages under permissions")
	}
	return s.out
}

func (s *service) image() {
	location, build, credentials := s.at("image", "location"), s.at("image", "build"), s.at("image", "credentials")
	repository, reference := s.locate(location)
	s.env.images[s.name] = append(s.env.images[s.name], reference)
	if repository != "" {
		s.set(keys{{"image", inline(keys{{"repository", text(repository)}, {"credentials", credentials.text()}})}})
		return
	}
	// Copilot's own repository is called APP/NAME, and is emptied when the workload is deleted.
	name := s.env.app + "-" + s.name
	s.env.registryRegion = cmp.Or(s.env.registryRegion, s.env.region)
	s.set(keys{{"image", inline(keys{{"ecr", literal(name)}})}})
	build.leave("Holdfast builds no image; build it in your pipeline, and push it before `holdfast release`")
	credentials.leave("the repository is in ECR, which needs none")
	s.add(taskdef.Chosen, taskdef.Origin{Place: s.file, Subject: "image"}, "the image's repository is needed, and the manifest names none; "+
		"the registry stack creates "+name+", or set image.repository to one that exists")
}

// locate returns an image's repository as a pattern, and the image itself if the manifest settles it.
func (s *service) locate(location field) (repository, reference string) {
	if !location.wants(template.Scalar, "an image") {
		return "", ""
	}
	if location.isSecret() {
		location.leave("it seems to hold a password; set image.repository, and name a secret under image.credentials")
		return "", ""
	}
	written := strings.TrimSpace(location.value.Text)
	name, _, _ := strings.Cut(written, "@")
	if i := strings.LastIndexAny(name, ":/"); i >= 0 && name[i] == ':' {
		name = name[:i]
	}
	repository, unknown := toPattern(name, s.appPattern)
	if len(unknown) > 0 {
		return location.word(), "" // which reports the variables
	}
	location.mark()
	whole, unknown := toPattern(written, s.appPattern)
	if len(unknown) > 0 {
		location.note(taskdef.Changed, "only the repository is kept; give `holdfast release` what %s stood for", strings.Join(unknown, " and "))
		return repository, ""
	}
	if name == written {
		whole += ":latest"
	}
	found, err := image.Parse(strings.NewReplacer("${app}", s.env.app, "${env}", s.env.name).Replace(whole))
	if err != nil {
		location.leave("it is not an image; write the repository under image.repository")
		return "", ""
	}
	return repository, found.String()
}

func (s *service) size() {
	cpu, memory, platform := s.at("cpu"), s.at("memory"), s.at("platform")
	askedCPU, askedMemory := cpu.number(256), memory.number(512)
	gotCPU, gotMemory := workload.FargateSize(askedCPU, askedMemory)
	if gotCPU != askedCPU || gotMemory != askedMemory {
		memory.note(taskdef.Changed, "cpu %d and memory %d, the nearest size that Fargate offers", gotCPU, gotMemory)
	}
	s.set(keys{{"cpu", cpu.gives(integer(gotCPU))}, {"memory", memory.gives(integer(gotMemory))}})

	var system, architecture string
	if platform.is(template.Map) {
		system, architecture = platform.at("osfamily").word(), platform.at("architecture").word()
	} else {
		system, architecture, _ = strings.Cut(platform.word(), "/")
	}
	switch strings.ToLower(cmp.Or(system, "linux") + "/" + cmp.Or(architecture, "amd64")) {
	case "linux/amd64", "linux/x86_64":
	case "linux/arm", "linux/arm64":
		s.set(keys{{"architecture", platform.gives(literal("arm64"))}})
	default:
		platform.fail("Holdfast runs only linux/x86_64 and linux/arm64; change the platform, or leave this manifest out")
	}
}

func isWindows(manifest field) bool {
	return strings.Contains(strings.ToLower(manifest.at("platform").value.Compact()), "windows")
}

func (s *service) deployment() {
	d := s.at("deployment")
	out := section(s.out, "deployment")
	switch strategy := strings.ToLower(d.at("rolling").word()); strategy {
	case "", "default":
	case "recreate":
		extend(out, keys{{"minPercent", d.at("rolling").gives(integer(0))}, {"maxPercent", d.at("rolling").gives(integer(100))}})
	default:
		d.at("rolling").fail("%q is not a strategy; write default or recreate", strategy)
	}
	if alarms := d.at("rollback_alarms"); !alarms.is(template.Map) {
		extend(out, keys{{"rollbackAlarms", alarms.all(field.text)}})
	}
}

func (s *service) logs() {
	logging := s.at("logging")
	logs := mapping(keys{{"retentionDays", logging.at("retention").integer(0)}})
	if destination := logging.at("destination"); destination.given() {
		if metadata := logging.at("enableMetadata"); !metadata.flag(true) {
			metadata.leave("the log router always adds ECS's metadata")
		}
		router := cmp.Or(logging.at("image").word(), "public.ecr.aws/aws-observability/aws-for-fluent-bit:stable")
		options, secrets := s.sortOut(destination, logging.at("secretOptions"), field.text, "logs")
		extend(logs, keys{{"fireLens", logging.gives(mapping(keys{
			{"image", text(router)},
			{"options", options},
			{"secrets", secrets},
		}))}})
	} else {
		for _, key := range []string{"image", "enableMetadata", "secretOptions"} {
			logging.at(key).leave("logs.fireLens needs the output's options, and the manifest has no destination; until you add them, logs go to CloudWatch")
		}
	}
	s.set(keys{{"logs", logs}})
}

// tracing adds the collector that Copilot added, with its rights.
func (s *service) tracing() {
	f := s.at("observability", "tracing")
	if vendor := f.word(); !strings.EqualFold(vendor, "awsxray") {
		if vendor != "" {
			f.fail("%q is not a way to trace; write awsxray", vendor)
		}
		return
	}
	f.note(taskdef.Changed, "the sidecar aws-otel-collector, in Copilot's version, with the rights to write to X-Ray")
	extend(section(s.out, "sidecars"), keys{{"aws-otel-collector", f.gives(mapping(keys{
		{"image", literal("public.ecr.aws/aws-observability/aws-otel-collector:v0.17.0")},
		{"command", texts("--config=/etc/ecs/ecs-xray.yaml")},
	}))}})
	s.set(keys{{"permissions", f.gives(list(inline(keys{
		{"actions", texts("xray:PutTraceSegments", "xray:PutTelemetryRecords", "xray:GetSamplingRules", "xray:GetSamplingTargets", "xray:GetSamplingStatisticSummaries")},
		{"resources", texts("*")},
	})))}})
}
