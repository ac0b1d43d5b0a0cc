package awsname

import (
	"slices"
	"strings"
)

// reservedIDs holds the ids that mean something to the CDK, and the members of every JavaScript
// object: a construct keeps its children in one, and so takes those for children that it has.
var reservedIDs = []string{
	"Default", "Resource",
	"constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString", "valueOf",
}

// ConstructID turns a name that a user chose into an id for the CDK. It is the name itself, unless that is reserved
// or the id of one of the scope's own children.
func ConstructID(name string, children ...string) string {
	if slices.Contains(reservedIDs, name) || slices.Contains(children, name) {
		return name + " (named)"
	}
	return name
}

// Pascal turns web-shop into WebShop.
func Pascal(name string) string {
	words := strings.Split(name, "-")
	for i, word := range words {
		first := min(len(word), 1)
		words[i] = strings.ToUpper(word[:first]) + word[first:]
	}
	return strings.Join(words, "")
}
