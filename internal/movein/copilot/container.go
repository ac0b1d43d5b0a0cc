package copilot

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/shlex"

	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/review/template"
)

// container converts what all containers take. The main one has some of that under image, which is then details.
func (s *service) container(c, details draft.Field) []*draft.Entry {
	after := draft.Mapping("after").From(details.Get("depends_on"))
	for _, other := range details.Get("depends_on").Entries() {
		condition := strings.ToLower(other.Word())
		wait := draft.If(condition != "", fromPattern(s.containerName(other.Key()), condition).From(other))
		if awaited := s.Get("sidecars", other.Key()); awaited.Given() {
			wait.Needing(awaited, "the container that it names is not carried")
		}
		after.Add(wait)
	}
	sidecar := ""
	if c != s.Field {
		sidecar = s.containerName(c.Key())
	}
	env, secrets := s.splitSecrets("env", c.Get("variables"), c.Get("secrets"), s.variable, sidecar)
	return []*draft.Entry{
		s.command("entryPoint", c.Get("entrypoint")),
		s.command("command", c.Get("command")),
		env,
		secrets,
		s.probe(details.Get("healthcheck")),
		details.Get("labels").ConvertEntries("labels", copyText),
		after,
	}
}

// command converts a list of words, or text that Copilot splits as a shell would. It is carried whole or not at all.
func (s *service) command(key string, f draft.Field) *draft.Entry {
	if s.secrets.Within(f.Value) {
		f.Drop(draft.SecretLeft)
		return nil
	}
	var words []string
	for _, item := range f.Items() {
		pattern, ok := item.Read()
		if !ok {
			f.Drop("part of this command cannot be carried, so all of it is left out; write it in holdfast.yaml")
			return nil
		}
		words = append(words, pattern)
	}
	if f.Is(template.Scalar) {
		var listed []string // Copilot reads a JSON list in a text as a list
		err := json.Unmarshal([]byte(words[0]), &listed)
		if err != nil {
			listed, err = shlex.Split(words[0])
		}
		if err != nil {
			f.Fail("it cannot be split into words (%v); write it as a list", err)
		}
		words = listed
	}
	return fromPatterns(key, words...).From(f)
}

func (s *service) probe(f draft.Field) *draft.Entry {
	if len(f.Entries()) == 0 {
		return nil
	}
	words := fromPatterns("command", "CMD-SHELL", "curl -f http://localhost/ || exit 1")
	if f.Get("command").Given() {
		words = s.command("command", f.Get("command"))
	}
	if words != nil && len(words.Children) > 1 && words.Children[0].Value() == "CMD" {
		words.Children = words.Children[1:]
	}
	if words == nil || words.Children[0].Value() == "NONE" {
		f.Drop("it has no command that a probe can run; ECS ignores an image's own health check")
		return nil
	}
	start := f.Get("start_period")
	return draft.Mapping("probe",
		words,
		copyTime("interval", f.Get("interval"), 0),
		copyTime("timeout", f.Get("timeout"), 0),
		copyNumber("retries", f.Get("retries"), 2),
		start.Period("startPeriod", duration(start, 0)),
	).From(f)
}

func (s *service) sidecar(old string, c draft.Field) *draft.Entry {
	name := s.containerName(old)
	source := s.sidecarImage(name, c)
	if source == nil {
		c.DropWhole(draft.UnknownImage, old)
		return nil
	}
	c.NoteName("sidecar", old, name)
	var ports []*draft.Entry
	port, udp := sidecarPort(c)
	if s.to.sidecar == old && s.to.port != 0 && (s.to.port != port || udp) { // Copilot opens the rule's port too
		ports = append(ports, draft.InlineMapping("", draft.Number("port", s.to.port)).From(s.to.portField))
	}
	if port != 0 {
		ports = append(ports, draft.InlineMapping("", draft.Number("port", port), draft.Flag("udp", udp)).From(c.Get("port")))
	}
	keys := draft.Mapping(name,
		source,
		draft.If(!source.IsMapping(), copyText("credentials", c.Get("credentialsParameter"))),
		draft.If(!c.Get("essential").Flag(true), draft.Bare("essential", "false")),
		draft.InlineList("ports", ports...),
		c.Get("mount_points").ConvertItems("mounts", s.sidecarMount),
	)
	return keys.Add(s.container(c, c)...).From(c)
}

// sidecarImage returns a fixed image or, for one that Copilot builds, a repository to release it from.
func (s *service) sidecarImage(name string, c draft.Field) *draft.Entry {
	location, build := c.Get("image"), draft.Field{}
	if location.Is(template.Map) {
		location, build = location.Get("location"), location.Get("build")
	}
	if strings.TrimSpace(location.Peek()) == "" && build.Given() {
		location.MarkRead()
		repository := s.sidecarRepository(name)
		s.env.registryRegion = cmp.Or(s.env.registryRegion, s.env.region)
		s.env.images[s.name] = append(s.env.images[s.name], "") // the first release needs a tag that both repositories have
		build.Drop("Holdfast builds no image; the sidecar is released with the service, so push it to %s under the same tag", repository)
		return draft.InlineMapping("image", draft.Text("ecr", repository)).Vital()
	}
	reference := s.fixedImage(location)
	return draft.If(reference != "", fromPattern("image", reference))
}

// fixedImage returns an image that no release changes, as a pattern. It returns "" for one that is not known.
func (s *service) fixedImage(f draft.Field) string {
	pattern, _ := s.toPattern(strings.TrimSpace(f.Peek()))
	if _, known := draft.KnownImage(s.env.fill(pattern)); !known || s.isSecret(f) {
		return ""
	}
	f.MarkRead()
	if _, err := image.Repository(s.env.fill(pattern)); err == nil {
		f.Note(draft.Changed, "the image has no tag, so it gets the tag latest; use a tag that never moves")
		return pattern + ":latest"
	}
	return pattern
}

func (s *service) sidecarMount(_ string, m draft.Field) *draft.Entry {
	return mount(m, s.volumeNames.Of(m.Get("source_volume").Word()))
}

func sidecarPort(c draft.Field) (port int, udp bool) {
	port = draft.Parse(c.Get("port"), 0, func(written string) (int, error) {
		number, protocol, _ := strings.Cut(written, "/")
		udp = strings.EqualFold(protocol, "udp")
		return strconv.Atoi(number)
	}, "a port; write it as in 2000 or 2000/udp")
	return port, udp
}

var secretARN = regexp.MustCompile(`^arn:[\w-]+:(ssm|secretsmanager):([^:]*):([^:]*):(?:parameter|secret:)(.+)$`)

func (s *service) secret(variable string, f draft.Field) *draft.Entry {
	if f.Get("from_cfn").Given() {
		f.Note(draft.Changed, "the export is assumed to be a Secrets Manager secret's full ARN; "+
			"if it names a parameter, write {ssm: NAME}")
		export := copyTextOrExport("secretsManager", f)
		return draft.If(export != nil, draft.InlineMapping(variable, export).WhollyFrom(f))
	}
	if f.Is(template.Map) {
		return inSecretsManager(variable, f, "", f.Get("secretsmanager").Word())
	}
	name := f.Word()
	if arn := secretARN.FindStringSubmatch(name); arn != nil {
		store, region, account, rest := arn[1], arn[2], arn[3], arn[4]
		id, _, _ := strings.Cut(rest, ":")
		switch {
		case store == "secretsmanager" && awsname.HasSecretSuffix(id):
			return inSecretsManager(variable, f, strings.TrimSuffix(name, rest), rest)
		case region != s.env.region:
			f.Drop("it is in %s, and Holdfast reads by name in the environment's region, %s; copy it there",
				region, s.env.region)
			return nil
		}
		f.Note(draft.Changed, "it is read by name from the environment's account, which should be %s", account)
		name = rest
		if store == "secretsmanager" {
			return inSecretsManager(variable, f, "", name)
		}
	}
	return draft.If(name != "", draft.InlineMapping(variable, fromPattern("ssm", name)).WhollyFrom(f))
}

var secretVersion = regexp.MustCompile(`^(AWS[A-Z]+|[\da-f-]{36})$`)

// inSecretsManager converts ECS's NAME:KEY:STAGE:VERSION, of which only the name is required.
func inSecretsManager(variable string, f draft.Field, arnPrefix, reference string) *draft.Entry {
	parts := append(strings.Split(reference, ":"), "", "", "")
	name, key, version := parts[0], parts[1], cmp.Or(parts[3], parts[2], "AWSCURRENT")
	if !secretVersion.MatchString(version) {
		version = "the one that is named here" // it may be the end of a password
	}
	if version != "AWSCURRENT" {
		f.Note(draft.Changed, "the secret's current version is read, not %s", version)
	}
	secret := draft.InlineMapping(variable,
		fromPattern("secretsManager", arnPrefix+name),
		draft.If(key != "", fromPattern("field", key)))
	return draft.If(name != "", secret.WhollyFrom(f))
}
