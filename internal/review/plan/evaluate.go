package plan

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/review/template"
)

// longestText keeps functions that feed each other from filling the memory.
const longestText = 1 << 16

var (
	subVariable = regexp.MustCompile(`\$\{([^}]*)\}`)
	// latestValue matches a dynamic reference with no version, which each update reads anew.
	latestValue = regexp.MustCompile(`\{\{resolve:ssm:[^:}]+\}\}`)
)

// evaluate resolves the functions in a part of the template. AWS::NoValue gives nil.
func (v *version) evaluate(raw *template.Value) *value {
	if raw == nil {
		return nil
	}
	result := &value{kind: raw.Kind, text: literal(raw.Text)}
	if function, arg := raw.Function(); function != "" {
		result = v.call(function, arg)
	} else {
		for _, child := range raw.Children {
			if c := v.evaluate(child); c != nil {
				result.children = append(result.children, c.under(child.Key))
			}
		}
	}
	switch spelled := result.String(); {
	case len(spelled) > longestText && raw.Kind != template.Scalar:
		return scalar(unknowable("a very long text"))
	case latestValue.MatchString(spelled):
		return scalar(unknowable("", result.text))
	}
	return result
}

func (v *version) call(function string, raw *template.Value) *value {
	switch function {
	case "Ref":
		return v.ref(raw.Text)
	case "Fn::Sub":
		return scalar(v.sub(cmp.Or(raw.At(0), raw).Text, v.evaluate(raw.At(1))))
	case "Fn::If":
		return v.choose(raw)
	}
	arg := v.evaluate(raw)
	first, second := arg.At(0).String(), arg.At(1)
	switch function {
	case "Fn::GetAtt":
		return scalar(v.resource(join(arg.lines(), literal(".")).String()))
	case "Fn::ImportValue":
		return v.imported(arg.Text())
	case "Fn::Join":
		if second != nil && second.kind == template.List && len(first)*len(second.children) <= longestText {
			return scalar(join(second.lines(), arg.At(0).Text()))
		}
	case "Fn::Split":
		if second != nil && !second.text.symbolic() && !second.text.has(someImage) {
			return split(second.String(), first)
		}
	case "Fn::Select":
		if i, err := strconv.Atoi(first); err == nil && second.At(i) != nil {
			return second.At(i)
		}
	case "Fn::FindInMap":
		mapping := v.once("mapping "+first, func() *value { return v.evaluate(v.Get("Mappings", first)) })
		if found := mapping.Get(second.String(), arg.At(2).String()); found != nil {
			return found
		}
		return scalar(unresolved(function+" ", arg.line(), literal(" of "), mapping.line()))
	case "Fn::Base64", "Fn::Cidr", "Fn::GetAZs":
	default:
		return scalar(unknowable(function+" ", arg.line()))
	}
	return scalar(unresolved(function+" ", arg.line()))
}

func split(words, separator string) *value {
	list := &value{kind: template.List}
	for part := range strings.SplitSeq(words, separator) {
		list.children = append(list.children, scalar(literal(part)))
	}
	return list
}

func (v *version) sub(words string, variables *value) text {
	between, size := subVariable.Split(words, -1), 0
	all := []text{literal(between[0])}
	for i, match := range subVariable.FindAllStringSubmatch(words, -1) {
		var filled text
		switch name := match[1]; {
		case size > longestText:
		case strings.HasPrefix(name, "!"):
			filled = literal("${" + name[1:] + "}")
		case variables.Get(name) != nil:
			filled = variables.Get(name).text
		default:
			filled = v.ref(name).Text()
		}
		all, size = append(all, filled, literal(between[i+1])), size+len(filled.String())
	}
	return concat(all...)
}

// once evaluates something a single time. What depends on itself is unknowable.
func (v *version) once(key string, evaluate func() *value) *value {
	if _, started := v.memo[key]; !started {
		v.memo[key] = scalar(unknowable("a circular reference"))
		v.memo[key] = evaluate()
	}
	return v.memo[key]
}
