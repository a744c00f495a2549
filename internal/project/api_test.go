package project_test

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/types"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
)

func TestExportedAPI(t *testing.T) {
	var lines []string
	for _, file := range moduleFiles(t) {
		lines = append(lines, exports(file)...)
	}
	lines = append(lines, constantValues(t, moduleFiles(t))...)
	testkit.Promises(t, testkit.Repo(t, "testdata", "release", "api.txt"), lines)
}

// A promise is broken when one of its lines is gone, so each break has to take a line away.
func TestEveryBreakOfTheAPIIsNoticed(t *testing.T) {
	const released = `package p
type Options struct{ Base; Jobs int }
type Sink interface{ End() error }
type List[T any] struct{}
const ( First Mode = iota; Second )
var ErrUsage = errors.New("")
func Open(path string) (*Trace, error)
func (o Options) Check() error
func (l *List[T]) Add(T)`
	linesOf := func(source string) []string { return exports(parse("p/p.go", []byte(source))) }
	for _, change := range []struct {
		from, to string
		breaks   bool
	}{
		{"Jobs int", "Jobs uint", true}, {"Jobs", "jobs", true}, {"Base;", "", true},
		{"End() error", "End() error; Flush()", true}, {"; Second", "", true}, {"Mode = iota", "= iota", true},
		{"ErrUsage", "ErrWrong", true}, {"path string", "path string, jobs int", true}, {"(*Trace, error)", "*Trace", true},
		{"(o Options)", "(o *Options)", true}, {"Add(T)", "Add(*T)", true},
		{"Jobs int", "Jobs int; Force bool", false}, {"path string", "name string", false},
	} {
		now := linesOf(strings.Replace(released, change.from, change.to, 1))
		if isGone := func(line string) bool { return !slices.Contains(now, line) }; slices.ContainsFunc(linesOf(released), isGone) != change.breaks {
			t.Errorf("%+v leaves %q", change, now)
		}
	}
}

func TestAMovedConstantIsNoticed(t *testing.T) {
	file := parse("p/p.go", []byte(`package p; type Mode int; const ( hidden Mode = iota; First; Second ); const Name = "x"`))
	want := []string{"p: value First = 1", `p: value Name = "x"`, "p: value Second = 2"}
	if got := constantValues(t, []goFile{file}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func (f goFile) isPublic() bool {
	return !slices.Contains(strings.Split(f.path, "/"), "internal") && !f.isTest() && f.Name.Name != "main"
}

// constantValues lists the value of each exported constant, which a program may have stored.
func constantValues(t *testing.T, files []goFile) (lines []string) {
	packages := map[string][]*ast.File{}
	for _, file := range files {
		if file.isPublic() {
			packages[path.Dir(file.path)] = append(packages[path.Dir(file.path)], file.File)
		}
	}
	for folder, members := range packages {
		// No import is read. A constant that needs one stays unknown, and fails below.
		config := types.Config{IgnoreFuncBodies: true, Error: func(error) {}}
		checked, _ := config.Check(folder, positions, members, nil)
		for _, name := range checked.Scope().Names() {
			c, isConstant := checked.Scope().Lookup(name).(*types.Const)
			if !isConstant || !c.Exported() {
				continue
			}
			if c.Val().Kind() == constant.Unknown {
				t.Errorf("%s: the value of %s depends on another package", folder, name)
			}
			lines = append(lines, fmt.Sprintf("%s: value %s = %s", folder, name, c.Val().ExactString()))
		}
	}
	return lines
}

// exports lists what a file offers to programs outside the module.
func exports(file goFile) (lines []string) {
	if !file.isPublic() || !ast.FileExports(file.File) {
		return nil
	}
	for _, declaration := range file.Decls {
		for _, line := range describe(declaration) {
			lines = append(lines, path.Dir(file.path)+": "+line)
		}
	}
	return lines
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
	bare := new(ast.FieldList)
	for i := 0; list != nil && i < len(list.List); i++ {
		for range max(len(list.List[i].Names), 1) {
			bare.List = append(bare.List, &ast.Field{Type: list.List[i].Type})
		}
	}
	return bare
}
