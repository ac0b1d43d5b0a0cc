package copilot

import (
	"cmp"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/workload"
)

// A service is a workload in one environment, on its way to being a service of the config.
type service struct {
	// Field is the manifest as Copilot merges it for the environment.
	draft.Field
	*manifest
	env *environment
	// keys has the service's new name for its own key.
	keys                      *draft.Entry
	sidecarNames, volumeNames draft.Names
	// to is where the routes lead.
	to target
}

func (s *service) convert() *draft.Entry {
	s.nameSidecars()
	s.nameVolumes()
	s.image()
	s.size()
	s.serve()
	if s.kind == scheduledJob {
		s.job()
	} else {
		s.count()
	}
	s.keys.Add(s.container(s.Field, s.Get("image"))...)
	s.keepOldName()
	s.gracePeriod()
	s.storage()
	s.logs()
	s.deployment()
	exec, groups := s.Get("exec"), s.Get("network", "vpc", "security_groups")
	if exec.Is(template.Map) {
		exec = exec.Get("enable")
	}
	if groups.Is(template.Map) {
		groups = groups.Get("groups")
	}
	s.keys.Add(
		draft.Flag("exec", exec.Flag(false)).From(exec),
		groups.ConvertItems("securityGroups", copyTextOrExport),
		s.Get("sidecars").ConvertEntries("sidecars", s.sidecar),
	)
	s.tracing()
	s.taskOverrides()
	if s.kind == workerService {
		s.workerQueue()
	}
	return s.keys
}

// keepOldName gives the tasks of a renamed service Copilot's name for it.
func (s *service) keepOldName() {
	if env := s.keys.Section("env"); s.keys.Key != s.name && !env.Has(serviceVariable) {
		env.Add(draft.Text(serviceVariable, s.name))
	}
}

// gracePeriod keeps that of a service with a probe, which Copilot sets only behind a load balancer.
func (s *service) gracePeriod() {
	if !s.keys.Has("probe") || s.kind == scheduledJob || s.kind == webService || s.Get("http").Given() {
		return
	}
	probe := s.Get("image", "healthcheck")
	s.keys.Add(draft.Mapping("healthCheck", probe.Period("gracePeriod", 0)).Needing(probe, ""))
}

func (s *service) image() {
	location, build, credentials := s.Get("image", "location"), s.Get("image", "build"), s.Get("image", "credentials")
	repository, reference := s.locate(location)
	s.env.images[s.name] = append(s.env.images[s.name], reference)
	if repository != "" {
		s.keys.Add(draft.InlineMapping("image",
			fromPattern("repository", repository),
			copyText("credentials", credentials)))
		return
	}
	// Copilot's own repository is called APP/NAME, and is emptied when the workload is deleted.
	name := s.env.app + "-" + s.keys.Key
	s.env.registryRegion = cmp.Or(s.env.registryRegion, s.env.region)
	s.keys.Add(draft.InlineMapping("image", draft.Text("ecr", name)))
	build.Drop("Holdfast builds no image; build it in your pipeline, and push it before `holdfast release`")
	credentials.Drop("the repository is in ECR, which needs none")
	s.Source.Chose("image", "the image's repository is needed, and the manifest names none; "+
		"the registry stack creates %s, or set image.repository to one that exists", name)
}

// locate returns an image's repository as a pattern, and the image itself if the manifest settles it.
func (s *service) locate(location draft.Field) (repository, reference string) {
	if !location.Wants(template.Scalar, "an image") || strings.TrimSpace(location.Peek()) == "" {
		location.MarkRead()
		return "", ""
	}
	if s.isSecret(location) {
		location.Drop("it seems to hold a password; set image.repository, and name a secret under image.credentials")
		return "", ""
	}
	written := strings.TrimSpace(location.Peek())
	name, _, _ := strings.Cut(written, "@")
	if i := strings.LastIndexAny(name, ":/"); i >= 0 && name[i] == ':' {
		name = name[:i]
	}
	repository, unknown := s.toPattern(name)
	if len(unknown) > 0 {
		return location.Word(), "" // which reports the variables
	}
	if _, known := draft.KnownImage(s.env.fill(repository)); !known {
		location.Drop("it is not an image; write the repository under image.repository")
		return "", ""
	}
	location.MarkRead()
	whole, unknown := s.toPattern(written)
	found, known := draft.KnownImage(s.env.fill(whole))
	if !known {
		location.Note(draft.Changed, "only the repository is kept; give `holdfast release` what %s stood for",
			cmp.Or(strings.Join(unknown, " and "), "the tag"))
		return repository, ""
	}
	return repository, found.String()
}

func (s *service) toPattern(text string) (pattern string, unknown []string) {
	return toPattern(text, s.env.appPattern, s.env.envPattern(s.env.name))
}

func (s *service) size() {
	cpu, memory, platform := s.Get("cpu"), s.Get("memory"), s.Get("platform")
	askedCPU, askedMemory := cpu.Number(256), memory.Number(512)
	gotCPU, gotMemory := workload.FargateSize(askedCPU, askedMemory)
	if gotCPU != askedCPU || gotMemory != askedMemory {
		memory.Note(draft.Changed, "cpu %d and memory %d, the nearest size that Fargate offers", gotCPU, gotMemory)
	}
	s.keys.Add(draft.Number("cpu", gotCPU).From(cpu), draft.Number("memory", gotMemory).From(memory))

	var system, architecture string
	if platform.Is(template.Map) {
		system, architecture = platform.Get("osfamily").Word(), platform.Get("architecture").Word()
	} else {
		system, architecture, _ = strings.Cut(platform.Word(), "/")
	}
	switch strings.ToLower(cmp.Or(system, "linux") + "/" + cmp.Or(architecture, "amd64")) {
	case "linux/amd64", "linux/x86_64":
	case "linux/arm", "linux/arm64":
		s.keys.Add(draft.Text("architecture", "arm64").From(platform))
	default:
		platform.Fail("Holdfast runs only linux/x86_64 and linux/arm64; change the platform, or leave this manifest out")
	}
}

func isWindows(manifest draft.Field) bool {
	return strings.Contains(strings.ToLower(manifest.Get("platform").Value.Compact()), "windows")
}

func (s *service) deployment() {
	d := s.Get("deployment")
	deployment := s.keys.Section("deployment")
	switch strategy := strings.ToLower(d.Get("rolling").Word()); strategy {
	case "", "default":
	case "recreate":
		deployment.Add(
			draft.Number("minPercent", 0).From(d.Get("rolling")),
			draft.Number("maxPercent", 100).From(d.Get("rolling")))
	default:
		d.Get("rolling").Fail("%q is not a strategy; write default or recreate", strategy)
	}
	if alarms := d.Get("rollback_alarms"); !alarms.Is(template.Map) {
		deployment.Add(alarms.ConvertItems("rollbackAlarms", copyText))
	}
}

func (s *service) logs() {
	logging := s.Get("logging")
	logs := draft.Mapping("logs", copyNumber("retentionDays", logging.Get("retention"), 0))
	if destination := logging.Get("destination"); destination.Given() {
		if metadata := logging.Get("enableMetadata"); !metadata.Flag(true) {
			metadata.Drop("the log router always adds ECS's metadata")
		}
		router := s.routerImage(logging.Get("image"))
		destination.Note(draft.Changed, "the log router is called %s, and reserves some of the task's memory", workload.LogRouter)
		options, secrets := s.splitSecrets("options", destination, logging.Get("secretOptions"), copyText, "logs")
		logs.Add(draft.Mapping("fireLens",
			fromPattern("image", router),
			options,
			secrets,
		).From(logging))
	} else {
		for _, key := range []string{"image", "enableMetadata", "secretOptions"} {
			logging.Get(key).Drop("logs.fireLens needs the output's options, and the manifest has no destination; " +
				"until you add them, logs go to CloudWatch")
		}
	}
	s.keys.Add(logs)
}

// routerImage returns the manifest's, or else Copilot's default.
func (s *service) routerImage(f draft.Field) string {
	const stock = "public.ecr.aws/aws-observability/aws-for-fluent-bit:stable"
	if own := s.fixedImage(f); own != "" {
		return own
	}
	f.Drop("the image is missing or a placeholder, so the log router runs %s; set logs.fireLens.image", stock)
	return stock
}

// tracing adds the collector that Copilot added, with its rights.
func (s *service) tracing() {
	f := s.Get("observability", "tracing")
	if vendor := f.Word(); !strings.EqualFold(vendor, "awsxray") {
		if vendor != "" {
			f.Fail("%q is not a way to trace; write awsxray", vendor)
		}
		return
	}
	f.Note(draft.Changed, "the sidecar aws-otel-collector, in Copilot's version, with the rights to write to X-Ray")
	s.keys.Section("sidecars").Add(draft.Mapping("aws-otel-collector",
		draft.Text("image", "public.ecr.aws/aws-observability/aws-otel-collector:v0.17.0"),
		fromPatterns("command", "--config=/etc/ecs/ecs-xray.yaml"),
	).From(f))
	s.keys.Add(draft.InlineList("permissions", draft.InlineMapping("",
		fromPatterns("actions", "xray:PutTraceSegments", "xray:PutTelemetryRecords",
			"xray:GetSamplingRules", "xray:GetSamplingTargets", "xray:GetSamplingStatisticSummaries"),
		fromPatterns("resources", "*"),
	)).From(f).Needing(f, ""))
}
