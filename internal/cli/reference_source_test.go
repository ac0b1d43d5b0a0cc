package cli

import (
	"go/ast"
	"go/constant"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"
)

// publish is the line with which a field's comment ends if docs/cli.md is to have that comment.
const publish = "//manual:publish"

// A source holds what reflection cannot tell. Its keys are the types' full names.
type source struct {
	comments map[string]string   // the published ones, by TYPE.FIELD
	values   map[string][]string // those of a string type that its package declares
	shown    []string            // the types that the verbs pass to show
}

var loadPackages = sync.OnceValues(func() ([]*packages.Package, error) {
	mode := packages.NeedName | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	return packages.Load(&packages.Config{Mode: mode},
		".", "../ops/...", "../review/...", "../cloud/logs", "../model/record", "../model/awsname", "../../config")
})

func sourceOf(t *testing.T) source {
	loaded, err := loadPackages()
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("reading the source: %v", err)
	}
	s := source{comments: map[string]string{}, values: map[string][]string{}}
	for _, pkg := range loaded {
		for _, file := range pkg.Syntax {
			for _, decl := range file.Decls {
				if decl, ok := decl.(*ast.GenDecl); ok {
					s.read(pkg, decl)
				}
			}
		}
		for name, instance := range pkg.TypesInfo.Instances {
			if pkg.Name == "cli" && name.Name == "show" {
				s.shown = append(s.shown, types.TypeString(instance.TypeArgs.At(0), (*types.Package).Name))
			}
		}
	}
	return s
}

func (s source) read(pkg *packages.Package, decl *ast.GenDecl) {
	for node := range ast.Preorder(decl) {
		switch node := node.(type) {
		case *ast.BasicLit:
			literal := pkg.TypesInfo.Types[node]
			named, ok := literal.Type.(*types.Named)
			if !ok || named.Obj().Pkg() != pkg.Types || literal.Value.Kind() != constant.String {
				continue
			}
			name, value := named.String(), constant.StringVal(literal.Value)
			if value != "" && !slices.Contains(s.values[name], value) {
				s.values[name] = append(s.values[name], value)
			}
		case *ast.TypeSpec:
			if fields, ok := node.Type.(*ast.StructType); ok {
				s.readFields(pkg.PkgPath+"."+node.Name.Name, fields.Fields.List)
			}
		}
	}
}

func (s source) readFields(owner string, fields []*ast.Field) {
	for _, field := range fields {
		if field.Doc == nil || field.Doc.List[len(field.Doc.List)-1].Text != publish {
			continue
		}
		name := types.ExprString(field.Type) // of an embedded one
		if len(field.Names) > 0 {
			name = field.Names[0].Name
		}
		s.comments[owner+"."+name[strings.LastIndex(name, ".")+1:]] = strings.Join(strings.Fields(field.Doc.Text()), " ")
	}
}

func fullName(t reflect.Type) string { return t.PkgPath() + "." + t.Name() }
