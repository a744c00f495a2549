package project_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
)

func TestExportedAPI(t *testing.T) {
	var lines []string
	repo := os.DirFS(testkit.Repo(t))
	err := fs.WalkDir(repo, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == "internal" || entry.Name() == "testdata" || entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), testkit.Repo(t, name), nil, parser.SkipObjectResolution)
		if err == nil && file.Name.Name != "main" && ast.FileExports(file) {
			for _, declaration := range file.Decls {
				for _, line := range describe(declaration) {
					lines = append(lines, path.Dir(name)+": "+line)
				}
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	testkit.Promises(t, testkit.Repo(t, "testdata", "release", "api.txt"), lines)
}

// describe gives one line for each exported name of a declaration.
func describe(declaration ast.Decl) (lines []string) {
	if f, ok := declaration.(*ast.FuncDecl); ok {
		if f.Recv == nil {
			return []string{f.Name.Name + " " + signature(f.Type)}
		}
		if receiver := types.ExprString(f.Recv.List[0].Type); ast.IsExported(strings.TrimPrefix(receiver, "*")) {
			return []string{fmt.Sprintf("(%s).%s %s", receiver, f.Name.Name, signature(f.Type))}
		}
		return nil
	}
	group, valueType := declaration.(*ast.GenDecl), ""
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.TypeSpec:
			lines = append(lines, describeType(spec)...)
		case *ast.ValueSpec:
			if spec.Type != nil {
				valueType = " " + signature(spec.Type)
			} else if spec.Values != nil {
				valueType = ""
			}
			for _, name := range spec.Names {
				lines = append(lines, fmt.Sprint(group.Tok, " ", name.Name, valueType))
			}
		}
	}
	return lines
}

func describeType(spec *ast.TypeSpec) []string {
	structure, ok := spec.Type.(*ast.StructType)
	if !ok { // an interface stays on one line, since a further method breaks those who implement it
		return []string{"type " + spec.Name.Name + " " + signature(spec.Type)}
	}
	lines := []string{"type " + spec.Name.Name + " struct"}
	for _, field := range structure.Fields.List {
		if field.Names == nil {
			lines = append(lines, spec.Name.Name+" embeds "+signature(field.Type))
		}
		for _, name := range field.Names {
			lines = append(lines, spec.Name.Name+"."+name.Name+" "+signature(field.Type))
		}
	}
	return lines
}

// signature spells a type without the names of parameters, which may change.
func signature(expression ast.Expr) string {
	ast.Inspect(expression, func(node ast.Node) bool {
		if f, ok := node.(*ast.FuncType); ok {
			f.Params, f.Results = unnamed(f.Params), unnamed(f.Results)
		}
		return true
	})
	return types.ExprString(expression)
}

func unnamed(list *ast.FieldList) *ast.FieldList {
	plain := new(ast.FieldList)
	for i := 0; list != nil && i < len(list.List); i++ {
		for range max(len(list.List[i].Names), 1) {
			plain.List = append(plain.List, &ast.Field{Type: list.List[i].Type})
		}
	}
	return plain
}
