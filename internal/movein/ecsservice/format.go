package ecsservice

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/holdfast/holdfast/internal/movein/draft"
	"github.com/holdfast/holdfast/internal/movein/existing"
	"github.com/holdfast/holdfast/internal/movein/taskdef"
	"github.com/holdfast/holdfast/internal/review/template"
)

// openService returns a service and its target group as fields, so that nothing in AWS's answers is dropped silently.
func openService(old *existing.Service) draft.Field {
	withGroup := struct {
		existing.Service
		TargetGroup *existing.Group
	}{*old, old.Group}
	document := asDocument(reflect.ValueOf(withGroup), "Definition", "Passed", "Digests", "Group", "Balancer")

	// A number from AWS is no mistake, and may be far larger than any in a task definition.
	format := taskdef.Format
	format.ParseNumber = func(text string) (int, error) {
		n, _ := strconv.Atoi(text)
		return n, nil
	}
	return new(draft.Report).Open("service "+*old.ServiceName, document, &format)
}

// asDocument returns one of the SDK's values as the aws command would print it, or nil if it is absent.
// It leaves out times, and the named fields.
func asDocument(v reflect.Value, without ...string) *template.Value {
	value := &template.Value{Kind: template.Map}
	add := func(key string, part reflect.Value) {
		if child := asDocument(part, without...); child != nil {
			child.Key, value.Children = key, append(value.Children, child)
		}
	}
	switch v.Kind() {
	case reflect.Invalid:
	case reflect.Pointer, reflect.Interface:
		if v.Elem().Kind() == reflect.String { // even if it is empty
			return &template.Value{Kind: template.Scalar, Text: v.Elem().String()}
		}
		return asDocument(v.Elem(), without...)
	case reflect.Struct:
		for _, f := range reflect.VisibleFields(v.Type()) {
			if f.IsExported() && !f.Anonymous && !slices.Contains(without, f.Name) {
				add(strings.ToLower(f.Name[:1])+f.Name[1:], v.FieldByIndex(f.Index))
			}
		}
	case reflect.Map:
		keys := v.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
		for _, key := range keys {
			add(key.String(), reflect.ValueOf(new(v.MapIndex(key).Interface())).Elem())
		}
	case reflect.Slice:
		value.Kind = template.List
		for _, item := range v.Seq2() {
			add("", item.Addr())
		}
	case reflect.Float64:
		return &template.Value{Kind: template.Scalar, Text: strconv.FormatFloat(v.Float(), 'f', -1, 64)}
	default:
		if text := fmt.Sprint(v); text != "" {
			return &template.Value{Kind: template.Scalar, Text: text}
		}
	}
	if len(value.Children) == 0 {
		return nil
	}
	return value
}
