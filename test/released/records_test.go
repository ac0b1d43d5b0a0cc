package released

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/holdfast/holdfast/internal/model/record"
	"github.com/holdfast/holdfast/internal/review/template"
	"github.com/holdfast/holdfast/test/harness/rig"
)

// A codec is today's code for one kind of record.
type codec struct {
	reencode func(*testing.T, string) string
	// full returns a record with every field set, since no story sets them all.
	full func() string
}

// codecs are by the last part of the parameter's name.
var codecs = map[string]codec{
	"desired-image": codecOf[record.Request](),
	"status":        codecOf[record.Status](),
	"history":       codecOf[record.Release](),
	"spec":          codecOf[record.Spec](),
	"services":      codecOf[record.Roster](),
	"freeze":        codecOf[record.Freeze](),
	"proven":        codecOf[record.Proven](),
	"hold":          codecOf[record.Pause](),
	"scale":         codecOf[record.Scale](),
	"runs":          codecOf[record.Runs](),
	"jobs-1":        codecWith(func(l record.JobList) string { return record.EncodeJobs(l.Jobs)[0] }),
}

func codecOf[R interface {
	record.Record
	Encode() string
}]() codec {
	return codecWith(R.Encode)
}

func codecWith[R record.Record](encode func(R) string) codec {
	return codec{
		reencode: func(t *testing.T, value string) string { return encode(rig.Must(record.Decode[R](value))(t)) },
		full:     func() string { return encode(filled[R]()) },
	}
}

func TestEveryFieldOfARecordSurvives(t *testing.T) {
	eachRelease(t, func(t *testing.T, r pins) {
		for kind, c := range codecs {
			if name := "records/" + kind + ".json"; r.has(name) {
				r.file(t, name, func() string { return c.full() + "\n" })
			}
		}
		for _, path := range r.glob(t, "records/*.json") {
			wantFieldsKept(t, path, strings.TrimSuffix(filepath.Base(path), ".json"), rig.ReadFile(t, path))
		}
	})
}

func TestEveryFieldOfATapedRecordSurvives(t *testing.T) {
	if *pinning != "" {
		t.Skip("the tapes may be yet to come")
	}
	eachRelease(t, func(t *testing.T, r pins) {
		for _, path := range r.glob(t, "tapes/*.json") {
			for _, w := range rig.Decode[tape](t, rig.ReadFile(t, path)).Writes {
				if kind, value := w.parameter(t); strings.HasPrefix(value, "{") {
					wantFieldsKept(t, path, kind, value)
				}
			}
		}
	})
}

func wantFieldsKept(t *testing.T, file, kind, stored string) {
	t.Helper()
	c, known := codecs[kind]
	if !known {
		t.Fatalf("%s: nothing reads a record of the kind %s", file, kind)
	}
	today := leaves(parseJSON(t, c.reencode(t, stored)), "")
	for _, field := range leaves(parseJSON(t, stored), "") {
		if !slices.Contains(today, field) {
			t.Errorf("%s: %s loses %s", file, kind, field)
		}
	}
}

// leaves returns the path and the value of each scalar.
func leaves(v *template.Value, at string) (found []string) {
	if v.Kind == template.Scalar {
		return []string{at + " = " + v.Text}
	}
	for i, child := range v.Children {
		step := "." + child.Key
		if v.Kind == template.List {
			step = fmt.Sprintf("[%d]", i)
		}
		found = append(found, leaves(child, at+step)...)
	}
	return found
}

func filled[V any]() (value V) {
	fill(reflect.ValueOf(&value).Elem(), "")
	return value
}

// fill sets everything that JSON shows of a value. A string gets the name of its field.
func fill(v reflect.Value, name string) {
	switch {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2026, 1, 2, 3, 4, 5, 6e6, time.UTC)))
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-" {
				fill(value, field.Name)
			}
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), name)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), name)
	case v.Kind() == reflect.Map:
		item := reflect.New(v.Type().Elem()).Elem()
		fill(item, name)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("KEY"), item)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanFloat():
		v.SetFloat(1)
	case v.CanInt():
		v.SetInt(1)
	default:
		v.SetString(name)
	}
}
