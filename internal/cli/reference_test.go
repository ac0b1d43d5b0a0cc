package cli

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "write docs/cli.md again")

// All of the page is drawn from the commands, the types that they print, and the table of rights.
func TestReferenceIsCurrent(t *testing.T) {
	const page = "../../docs/cli.md"
	want := reference(t)
	if *update && !t.Failed() {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(page); string(got) != want {
		t.Errorf("docs/cli.md is out of date (%v); run make generate", err)
	}
}

func reference(t *testing.T) string {
	root, json := wholeCommand(), &shapes{t: t, source: sourceOf(t)}
	verbs := verbsUnder(root)
	shared := sharedFlagsOf(verbs)
	blocks := []string{
		"# The holdfast command",
		"`make generate` writes this page from the command's help, its Go types and its table of rights.",
		markdown(root.Long), examples(root), contents(root),
	}
	for _, cmd := range verbs {
		blocks = append(blocks, strings.Repeat("#", 1+len(strings.Fields(nameOf(cmd))))+" "+nameOf(cmd))
		if cmd.HasSubCommands() { // theirs are the examples
			blocks = append(blocks, markdown(cmd.Long), rightsOf(cmd))
			continue
		}
		usage := "`" + strings.TrimSuffix(cmd.UseLine(), " [flags]") + "`"
		blocks = append(blocks, usage, markdown(cmd.Long), examples(cmd), shared.ownOf(cmd), json.ofVerb(cmd), rightsOf(cmd))
	}
	blocks = append(blocks, "## Common flags", shared.all())
	for _, topic := range topics() {
		blocks = append(blocks, "## "+titleOf(topic), markdown(topic.Long))
	}
	blocks = append(blocks, "### Shared shapes", json.shared(), "## IAM actions", commonRights(), "## Roles", roleRights())
	return strings.Join(slices.DeleteFunc(blocks, func(block string) bool { return block == "" }), "\n\n") + "\n"
}

func wholeCommand() *cobra.Command { return rootCommand(&Process{}, func() {}) }

// verbsUnder returns each verb, followed by its own.
func verbsUnder(parent *cobra.Command) (verbs []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.IsAvailableCommand() {
			verbs = append(append(verbs, cmd), verbsUnder(cmd)...)
		}
	}
	return verbs
}

// nameOf returns a verb as it is typed, such as "secret set".
func nameOf(cmd *cobra.Command) string { return strings.TrimPrefix(cmd.CommandPath(), "holdfast ") }

func titleOf(topic *cobra.Command) string {
	name := strings.NewReplacer("-", " ", "json", "JSON").Replace(topic.Name())
	return strings.ToUpper(name[:1]) + name[1:]
}

func contents(root *cobra.Command) string {
	var lines []string
	for _, group := range root.Groups() {
		var names []string
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				names = append(names, cmd.Name())
			}
		}
		lines = append(lines, "- "+group.Title+" "+verbLinks(names))
	}
	rest := []string{link("Common flags", "Common flags")}
	for _, topic := range topics() {
		rest = append(rest, link(titleOf(topic), topic.Name()))
	}
	rest = append(rest, link("IAM actions", "IAM actions"), link("Roles", "Roles"))
	return strings.Join(append(lines, "- For all verbs: "+strings.Join(rest, ", ")), "\n")
}

// examples are not marked as sh, since test/outside runs all such blocks of the manual as one story.
func examples(cmd *cobra.Command) string { return fenced("bash", cmd.Example) }

// A flagLine is a flag as the page lists it. Two verbs share a flag if they have the same line.
type flagLine struct{ name, text string }

func flagsOf(cmd *cobra.Command) (lines []flagLine) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		form := strings.TrimSpace("--" + f.Name + " " + strings.ToUpper(value))
		if f.Shorthand != "" {
			form = "-" + f.Shorthand + ", " + form
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			usage += " (default: " + strings.Replace(f.DefValue, "h0m0s", "h", 1) + ")"
		}
		lines = append(lines, flagLine{"--" + f.Name, "- `" + form + "`: " + inline(usage)})
	})
	return lines
}

// sharedFlags are those that at least three verbs have. The page describes them once.
type sharedFlags struct {
	verbs []*cobra.Command
	lines []flagLine
	users map[flagLine]int
}

func sharedFlagsOf(verbs []*cobra.Command) sharedFlags {
	s := sharedFlags{verbs: slices.DeleteFunc(slices.Clone(verbs), (*cobra.Command).HasSubCommands), users: map[flagLine]int{}}
	for _, cmd := range s.verbs {
		for _, line := range flagsOf(cmd) {
			if s.users[line]++; s.users[line] == 3 {
				s.lines = append(s.lines, line)
			}
		}
	}
	slices.SortStableFunc(s.lines, func(a, b flagLine) int { return s.users[b] - s.users[a] })
	return s
}

// isUsual reports whether so many verbs have a flag that the page names those without it.
func (s sharedFlags) isUsual(line flagLine) bool { return s.users[line] > len(s.verbs)*2/3 }

func (s sharedFlags) ownOf(cmd *cobra.Command) string {
	var own, others []string
	for _, line := range flagsOf(cmd) {
		if !slices.Contains(s.lines, line) {
			own = append(own, line.text)
		} else if !s.isUsual(line) {
			others = append(others, line.name)
		}
	}
	if len(others) > 0 {
		own = append(own, "- "+link("Also", "Common flags")+" "+code(others))
	}
	return strings.Join(own, "\n")
}

func (s sharedFlags) all() string {
	var usual, others []string
	for _, line := range s.lines {
		if !s.isUsual(line) {
			others = append(others, line.text)
			continue
		}
		var without []string
		for _, cmd := range s.verbs {
			if cmd.Flags().Lookup(strings.TrimPrefix(line.name, "--")) == nil {
				without = append(without, nameOf(cmd))
			}
		}
		if len(without) > 0 {
			line.text += ". Not in " + code(without) + "."
		}
		usual = append(usual, line.text)
	}
	return fmt.Sprintf("Most verbs have these:\n\n%s\n\nA verb has these if its section names them:\n\n%s",
		strings.Join(usual, "\n"), strings.Join(others, "\n"))
}

// markdown converts a text of the help, in which an indented paragraph is a list or is set as it stands.
func markdown(help string) string {
	paragraphs := strings.Split(help, "\n\n")
	for i, text := range paragraphs {
		switch {
		case strings.HasPrefix(text, "  - "):
			paragraphs[i] = inline(outdent(text))
		case strings.HasPrefix(text, "  "):
			paragraphs[i] = fenced("text", text)
		default:
			paragraphs[i] = inline(text)
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

// literal matches commands, flags, the config file, and any word that Markdown would take for markup.
var literal = regexp.MustCompile(`holdfast (help )?[a-z]+( --[a-z-]+)?|--[a-z][a-z-]*\*?|` +
	`(\./)?holdfast\.yaml|[^\s(]*[_*<][^\s,.)]*`)

func inline(text string) string { return literal.ReplaceAllString(text, "`$0`") }

func outdent(text string) string { return strings.ReplaceAll("\n"+text, "\n  ", "\n")[1:] }

func fenced(language, text string) string {
	if text == "" {
		return ""
	}
	return "```" + language + "\n" + outdent(text) + "\n```"
}

func code(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }

func link(text, heading string) string {
	return "[" + text + "](#" + strings.ToLower(strings.ReplaceAll(heading, " ", "-")) + ")"
}

// verbLinks takes names as the table of rights has them, in which a flag may follow the verb.
func verbLinks(names []string) string {
	var links []string
	for _, name := range names {
		verb, _, _ := strings.Cut(name, " --")
		links = append(links, link("`"+name+"`", verb))
	}
	return strings.Join(links, ", ")
}
