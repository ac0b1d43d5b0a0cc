// Package wire is the server's side of AWS's JSON and query protocols. The SDK
// only writes requests and reads responses; this package does the opposite for
// the SDK's own structs, so that the sandbox declares no shapes of its own.
package wire

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"time"
)

// FormTree nests the dotted keys of a query request, for Decode.
func FormTree(form url.Values) map[string]any {
	root := map[string]any{}
	for key := range form {
		node, path := root, strings.Split(key, ".")
		for _, name := range path[:len(path)-1] {
			child, ok := node[name].(map[string]any)
			if !ok {
				child = map[string]any{}
				node[name] = child
			}
			node = child
		}
		node[path[len(path)-1]] = form.Get(key)
	}
	return root
}

// Decode fills the struct that target points to from parsed JSON, a FormTree or
// a resource's properties. Like AWS, it takes "5" for 5 and 5 for "5". Names
// match in any case, and unknown ones are ignored.
func Decode(tree, target any) error {
	return decode(tree, reflect.ValueOf(target).Elem())
}

func decode(tree any, v reflect.Value) error {
	if tree == nil {
		return nil
	}
	switch v.Interface().(type) {
	case time.Time:
		return decodeTime(tree, v)
	case []byte:
		data, err := base64.StdEncoding.DecodeString(fmt.Sprint(tree))
		v.SetBytes(data)
		return err
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return decode(tree, v.Elem())
	case reflect.Interface:
		if v.NumMethod() == 0 {
			v.Set(reflect.ValueOf(tree))
		}
		return nil
	case reflect.Struct:
		return decodeStruct(tree, v)
	case reflect.Slice:
		return decodeSlice(tree, v)
	case reflect.Map:
		return decodeMap(tree, v)
	}
	return decodeScalar(tree, v)
}

func decodeTime(tree any, v reflect.Value) error {
	if seconds, ok := tree.(float64); ok {
		v.Set(reflect.ValueOf(time.UnixMilli(int64(seconds * 1000)).UTC()))
		return nil
	}
	t, err := time.Parse(time.RFC3339, fmt.Sprint(tree))
	v.Set(reflect.ValueOf(t))
	return err
}

func decodeStruct(tree any, v reflect.Value) error {
	object, ok := tree.(map[string]any)
	if !ok && tree != "" {
		return fmt.Errorf("expected an object, found %v", tree)
	}
	for name, value := range object {
		if name == "" {
			continue
		}
		field := v.FieldByName(strings.ToUpper(name[:1]) + name[1:])
		if !field.IsValid() {
			field = v.FieldByNameFunc(func(f string) bool { return strings.EqualFold(f, name) })
		}
		if !field.CanSet() {
			continue
		}
		if err := decode(value, field); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// decodeSlice keeps an empty list apart from an absent one, as AWS does. A
// template may give a lone value where a list is expected.
func decodeSlice(tree any, v reflect.Value) error {
	items, ok := tree.([]any)
	if !ok {
		if items, ok = numbered(tree, "member"); !ok && tree != "" {
			items = []any{tree}
		}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := decode(item, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func decodeMap(tree any, v reflect.Value) error {
	object, ok := tree.(map[string]any)
	if !ok && tree != "" {
		return fmt.Errorf("expected a map, found %v", tree)
	}
	if entries, ok := numbered(tree, "entry"); ok {
		object = map[string]any{}
		for _, entry := range entries {
			pair, _ := entry.(map[string]any)
			object[fmt.Sprint(pair["Name"])] = pair["Value"]
		}
	}
	v.Set(reflect.MakeMap(v.Type()))
	for key, value := range object {
		element := reflect.New(v.Type().Elem()).Elem()
		if err := decode(value, element); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), element)
	}
	return nil
}

// numbered reads the query protocol's wrapper.1, wrapper.2 and so on.
func numbered(tree any, wrapper string) ([]any, bool) {
	object, _ := tree.(map[string]any)
	members, ok := object[wrapper].(map[string]any)
	items := make([]any, len(members))
	for i := range items {
		items[i] = members[strconv.Itoa(i+1)]
	}
	return items, ok
}

func decodeScalar(tree any, v reflect.Value) error {
	text, ok := Text(tree)
	if !ok {
		return fmt.Errorf("expected a %s, found %v", v.Kind(), tree)
	}
	switch {
	case v.Kind() == reflect.Bool:
		b, err := strconv.ParseBool(text)
		v.SetBool(b)
		return err
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		v.SetInt(n)
		return err
	case v.CanFloat():
		f, err := strconv.ParseFloat(text, 64)
		v.SetFloat(f)
		return err
	}
	v.SetString(text)
	return nil
}

// Text returns a JSON string, number or boolean as a string.
func Text(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64), true
	case bool:
		return strconv.FormatBool(value), true
	}
	return "", false
}
