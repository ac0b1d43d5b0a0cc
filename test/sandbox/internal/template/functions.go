package template

import (
	"encoding/base64"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/test/sandbox/internal/wire"
)

// arity lists the functions that are modelled, with the least number of arguments of each.
var arity = map[string]int{
	"Ref": 1, "Condition": 1, "Fn::GetAtt": 1, "Fn::ImportValue": 1, "Fn::GetStackOutput": 1,
	"Fn::Sub": 1, "Fn::Join": 2, "Fn::Split": 2, "Fn::Select": 2, "Fn::Base64": 1,
	"Fn::FindInMap": 3, "Fn::GetAZs": 1, "Fn::Cidr": 3,
	"Fn::If": 3, "Fn::Equals": 2, "Fn::Not": 1, "Fn::And": 1, "Fn::Or": 1, "Fn::Contains": 2,
}

func (s Scope) call(name string, argument any) (any, error) {
	least, ok := arity[name]
	if !ok {
		return nil, Unsupported(name)
	}
	arguments, ok := argument.([]any)
	if !ok {
		arguments = []any{argument}
	}
	if len(arguments) < least {
		return nil, fmt.Errorf("%s requires %d arguments", name, least)
	}
	if name == "Fn::If" {
		holds, err := s.Holds(fmt.Sprint(arguments[0]))
		if err != nil {
			return nil, err
		}
		if holds {
			return s.Eval(arguments[1])
		}
		return s.Eval(arguments[2])
	}
	values, words := make([]any, len(arguments)), make([]string, len(arguments))
	for i, argument := range arguments {
		var err error
		if values[i], err = s.Eval(argument); err != nil {
			return nil, err
		}
		if values[i] == Unknown {
			return Unknown, nil
		}
		words[i], _ = wire.Text(values[i])
	}
	return s.apply(name, values, words)
}

// apply takes the evaluated arguments twice: as they are, and as strings where they are scalars.
func (s Scope) apply(name string, values []any, words []string) (any, error) {
	switch name {
	case "Ref":
		return s.ref(words[0])
	case "Condition":
		return s.Holds(words[0])
	case "Fn::GetAtt":
		logicalID, attribute, _ := strings.Cut(strings.Join(words, "."), ".")
		return s.attribute(logicalID, attribute)
	case "Fn::ImportValue":
		return s.Import(words[0])
	case "Fn::GetStackOutput":
		var reference OutputReference
		if err := wire.Decode(values[0], &reference); err != nil {
			return nil, err
		}
		return s.StackOutput(reference)
	case "Fn::Sub":
		variables, _ := values[len(values)-1].(Object)
		return s.substitute(words[0], variables)
	case "Fn::Join":
		parts, err := texts(values[1])
		return strings.Join(parts, words[0]), err
	case "Fn::Split":
		if strings.Contains(words[1], Unknown) {
			return Unknown, nil
		}
		return split(words[1], words[0]), nil
	case "Fn::Select":
		items, _ := values[1].([]any)
		i, err := strconv.Atoi(words[0])
		if err != nil || i < 0 || i >= len(items) {
			return nil, fmt.Errorf("Fn::Select cannot select nonexistent value at index %s", words[0])
		}
		return items[i], nil
	case "Fn::Base64":
		return base64.StdEncoding.EncodeToString([]byte(words[0])), nil
	case "Fn::FindInMap":
		if value, ok := s.Template.Mappings[words[0]][words[1]][words[2]]; ok {
			return value, nil
		}
		return nil, fmt.Errorf("unable to get mapping for %s", strings.Join(words, "::"))
	case "Fn::GetAZs":
		region := s.Values["AWS::Region"]
		return []any{region + "a", region + "b", region + "c"}, nil
	case "Fn::Cidr":
		return subnets(words[0], words[1], words[2])
	case "Fn::Equals":
		return fmt.Sprint(values[0]) == fmt.Sprint(values[1]), nil
	case "Fn::Not":
		return words[0] != "true", nil
	case "Fn::And":
		return !slices.Contains(words, "false"), nil
	case "Fn::Or":
		return slices.Contains(words, "true"), nil
	case "Fn::Contains":
		members, err := texts(values[0])
		return slices.Contains(members, words[1]), err
	}
	return nil, Unsupported(name)
}

var variable = regexp.MustCompile(`\$\{[^}]*\}`)

func (s Scope) substitute(format string, variables Object) (string, error) {
	var failure error
	result := variable.ReplaceAllStringFunc(format, func(match string) string {
		name := match[2 : len(match)-1]
		if literal, ok := strings.CutPrefix(name, "!"); ok {
			return "${" + literal + "}"
		}
		expression, ok := variables[name]
		if !ok {
			expression = Object{"Ref": name}
			if strings.Contains(name, ".") {
				expression = Object{"Fn::GetAtt": name}
			}
		}
		value, err := s.Text(expression)
		if failure == nil {
			failure = err
		}
		return value
	})
	return result, failure
}

func subnets(block, count, hostBits string) ([]any, error) {
	prefix, err := netip.ParsePrefix(block)
	n, _ := strconv.Atoi(count)
	bits, _ := strconv.Atoi(hostBits)
	length := prefix.Addr().BitLen() - bits
	if err != nil || n < 1 || n > 256 || bits < 1 || length < prefix.Bits() || n > 1<<min(length-prefix.Bits(), 8) {
		return nil, fmt.Errorf("Fn::Cidr cannot fit %s blocks of %s bits in %s", count, hostBits, block)
	}
	blocks := make([]any, n)
	for i := range blocks {
		address := prefix.Masked().Addr().AsSlice()
		for at, rest := len(address)-1-bits/8, i<<(bits%8); rest > 0; at, rest = at-1, rest>>8 {
			address[at] |= byte(rest)
		}
		first, _ := netip.AddrFromSlice(address)
		blocks[i] = netip.PrefixFrom(first, length).String()
	}
	return blocks, nil
}

func split(s, separator string) []any {
	var items []any
	for part := range strings.SplitSeq(s, separator) {
		items = append(items, part)
	}
	return items
}

func text(value any) (string, error) {
	s, ok := wire.Text(value)
	if !ok {
		return "", fmt.Errorf("expected a string, found %v", value)
	}
	return s, nil
}

func texts(value any) ([]string, error) {
	items, ok := value.([]any)
	if !ok {
		return nil, fmt.Errorf("expected a list, found %v", value)
	}
	var parts []string
	err := wire.Decode(items, &parts)
	return parts, err
}
