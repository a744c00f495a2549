package project_test

import (
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tracecvt/tracecvt/internal/testkit"
	"github.com/tracecvt/tracecvt/model"
)

// textsOf returns the strings that the product's composite literals give to a field, each with one of its places.
func textsOf(t *testing.T, field string) map[string]token.Position {
	texts := map[string]token.Position{}
	for _, file := range moduleFiles(t) {
		if file.isTest() || isTestSupport(path.Dir(file.path)) {
			continue
		}
		for node := range ast.Preorder(file.File) {
			pair, isPair := node.(*ast.KeyValueExpr)
			if !isPair || types.ExprString(pair.Key) != field {
				continue
			}
			if text, ok := pair.Value.(*ast.BasicLit); ok && text.Kind == token.STRING {
				texts[testkit.Must(strconv.Unquote(text.Value))] = positions.Position(text.Pos())
			}
		}
	}
	return texts
}

// The codes are those of the ledger's notes and of check's findings.
func TestCodesKeepTheirNames(t *testing.T) {
	wellFormed := regexp.MustCompile(`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`)
	var codes []string
	for code, place := range textsOf(t, "Code") {
		codes = append(codes, code)
		if !wellFormed.MatchString(code) {
			t.Errorf("%s: %q is not lower-case words with dashes", place, code)
		}
	}
	testkit.Promises(t, testkit.Repo(t, "testdata", "release", "codes.txt"), codes)
}

// A misspelt field would excuse nothing, which shows only when a trace needs the excuse.
func TestCausesNameFieldsThatExist(t *testing.T) {
	known := []string{"time", "location", "attributes", "values", "data", "order"}
	for k := range model.Kinds() {
		for _, field := range k.Fields() {
			known = append(known, field.Name)
		}
	}
	for fields, place := range textsOf(t, "Fields") {
		for field := range strings.FieldsSeq(fields) {
			if !slices.Contains(known, field) {
				t.Errorf("%s: no kind has a field %q", place, field)
			}
		}
	}
}
