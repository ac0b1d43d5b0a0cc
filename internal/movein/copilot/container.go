package copilot

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"github.com/google/shlex"
	"go.yaml.in/yaml/v3"

	"github.com/holdfast/holdfast/internal/model/awsname"
	"github.com/holdfast/holdfast/internal/model/image"
	"github.com/holdfast/holdfast/internal/movein/taskdef"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/workload"
)

// container converts what all containers take. The main one has some of that under image, which is then details.
func (s *service) container(c, details field) keys {
	after := mapping(nil)
	for _, other := range details.at("depends_on").entries() {
		name, condition := other.key(), strings.ToLower(other.word())
		if name == s.name {
			name = workload.MainContainer
		}
		extend(after, keys{{name, when(condition != "", other.gives(text(condition)))}})
	}
	sidecar := ""
	if c != s.field {
		sidecar = c.key()
	}
	env, secrets := s.sortOut(c.at("variables"), c.at("secrets"), field.textOrImport, sidecar)
	return keys{
		{"entryPoint", command(c.at("entrypoint"))},
		{"command", command(c.at("command"))},
		{"env", env},
		{"secrets", secrets},
		{"probe", probe(details.at("healthcheck"))},
		{"labels", details.at("labels").each(field.text)},
		{"after", details.at("depends_on").gives(after)},
	}
}

// command converts a list of words, or text that Copilot splits as a shell would. It is carried whole or not at all.
func command(f field) *yaml.Node {
	if f.secrets.Within(f.value) {
		f.leave(taskdef.SecretLeft)
		return nil
	}
	var words []string
	for _, item := range f.items() {
		pattern, ok := item.pattern()
		if !ok {
			f.leave("part of this command cannot be carried, so all of it is left out; write it in holdfast.yaml")
			return nil
		}
		words = append(words, pattern)
	}
	if f.is(template.Scalar) {
		var listed []string // Copilot reads a JSON list in a text as a list
		var err error
		if json.Unmarshal([]byte(words[0]), &listed) == nil {
			words = listed
		} else if words, err = shlex.Split(words[0]); err != nil {
			f.fail("it cannot be split into words (%v); write it as a list", err)
		}
	}
	return f.gives(texts(words...))
}

func probe(f field) *yaml.Node {
	if len(f.entries()) == 0 {
		return nil
	}
	words := texts("CMD-SHELL", "curl -f http://localhost/ || exit 1")
	if f.at("command").given() {
		words = command(f.at("command"))
	}
	if words != nil && len(words.Content) > 1 && words.Content[0].Value == "CMD" {
		words.Content = words.Content[1:]
	}
	if words == nil || words.Content[0].Value == "NONE" {
		f.leave("it has no command that a probe can run; ECS ignores an image's own health check")
		return nil
	}
	return f.gives(mapping(keys{
		{"command", words},
		{"interval", f.at("interval").time(0)},
		{"timeout", f.at("timeout").time(0)},
		{"retries", f.at("retries").integer(2)},
		{"startPeriod", f.at("start_period").time(0)},
	}))
}

func (s *service) sidecar(c field) *yaml.Node {
	location := c.at("image")
	if location.is(template.Map) {
		location = location.at("location")
	}
	reference := location.word()
	if reference == "" {
		c.leave("a sidecar needs a fixed image, and Holdfast builds none; push one, and add the sidecar with it")
		return nil
	}
	if _, err := image.Repository(reference); err == nil {
		location.note(taskdef.Changed, "the image has no tag, so it gets the tag latest; use a tag that never moves")
		reference += ":latest"
	}
	var ports *yaml.Node
	if port, udp := sidecarPort(c); port != 0 {
		ports = c.at("port").gives(list(inline(keys{{"port", integer(port)}, {"udp", on(udp)}})))
	}
	out := mapping(keys{
		{"image", text(reference)},
		{"credentials", c.at("credentialsParameter").text()},
		{"essential", when(!c.at("essential").flag(true), word("false"))},
		{"ports", ports},
		{"mounts", c.at("mount_points").all(func(m field) *yaml.Node { return mount(m, m.at("source_volume").word()) })},
	})
	return c.gives(extend(out, s.container(c, c)))
}

func sidecarPort(c field) (port int, udp bool) {
	port = parsed(c.at("port"), 0, func(written string) (int, error) {
		number, protocol, _ := strings.Cut(written, "/")
		udp = strings.EqualFold(protocol, "udp")
		return strconv.Atoi(number)
	}, "a port; write it as in 2000 or 2000/udp")
	return port, udp
}

var secretARN = regexp.MustCompile(`^arn:[\w-]+:(ssm|secretsmanager):([^:]*):([^:]*):(?:parameter|secret:)(.+)$`)

func (s *service) secret(f field) *yaml.Node {
	if f.at("from_cfn").given() {
		f.note(taskdef.Changed, "the export is assumed to be a Secrets Manager secret's full ARN; if it names a parameter, write {ssm: NAME}")
		export := f.textOrImport()
		return when(export != nil, f.givesWhole(inline(keys{{"secretsManager", export}})))
	}
	if f.is(template.Map) {
		return inSecretsManager(f, "", f.at("secretsmanager").word())
	}
	name := f.word()
	if arn := secretARN.FindStringSubmatch(name); arn != nil {
		store, region, account, rest := arn[1], arn[2], arn[3], arn[4]
		id, _, _ := strings.Cut(rest, ":")
		switch {
		case store == "secretsmanager" && awsname.HasSecretSuffix(id):
			return inSecretsManager(f, strings.TrimSuffix(name, rest), rest)
		case region != s.env.region:
			f.leave("it is in %s, and Holdfast reads by name in the environment's region, %s; copy it there", region, s.env.region)
			return nil
		}
		f.note(taskdef.Changed, "it is read by name from the environment's account, which should be %s", account)
		if name = rest; store == "secretsmanager" {
			return inSecretsManager(f, "", name)
		}
	}
	return when(name != "", f.givesWhole(inline(keys{{"ssm", text(name)}})))
}

var secretVersion = regexp.MustCompile(`^(AWS[A-Z]+|[\da-f-]{36})$`)

// inSecretsManager converts ECS's NAME:KEY:STAGE:VERSION, of which only the name is required.
func inSecretsManager(f field, arnPrefix, reference string) *yaml.Node {
	parts := append(strings.Split(reference, ":"), "", "", "")
	name, key, version := parts[0], parts[1], cmp.Or(parts[3], parts[2], "AWSCURRENT")
	if !secretVersion.MatchString(version) {
		version = "the one that is named here" // it may be the end of a password
	}
	if version != "AWSCURRENT" {
		f.note(taskdef.Changed, "the secret's current version is read, not %s", version)
	}
	return when(name != "", f.givesWhole(inline(keys{{"secretsManager", text(arnPrefix + name)}, {"field", when(key != "", text(key))}})))
}
