// Package anonymize replaces every text of a trace that is not known to be public.
package anonymize

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tracecvt/tracecvt/convert/internal/flow"
	"github.com/tracecvt/tracecvt/internal/relate"
	"github.com/tracecvt/tracecvt/model"
)

var opaque = model.Cause{Code: "anonymized", Reason: "removed by --anonymize, since they may hold any text"}

// anonymizer is only read once events flow.
type anonymizer struct {
	remember func(pseudonym, original string)
	// numbered has the pseudonyms of the trace's strings.
	numbered map[string]string
	// key makes the pseudonyms of all other texts, of which there may be more than fit in memory.
	// It is a digest of the definitions, so that every run agrees and no outsider can test a guess.
	key []byte
}

// Table is convert.Anonymize.
func Table(remember func(pseudonym, original string)) *flow.Table {
	a := &anonymizer{remember: remember}
	t := &flow.Table{Cause: opaque, Concurrent: true, Start: a.start, Skim: skim}
	t.OnEvents(a.event)
	return t
}

func (a *anonymizer) start(defs *model.Definitions) error {
	digest := sha256.New()
	fmt.Fprintln(digest, defs.Header.TraceID)
	rewriteTexts(defs, func(text string) string {
		fmt.Fprintln(digest, text)
		return text
	})
	a.key = digest.Sum(nil)
	a.number(defs)
	for _, native := range defs.Natives.All() {
		if relate.IsOpaque(native) {
			native.State = model.Removed
		}
	}
	a.definitions(defs)
	return nil
}

func (a *anonymizer) definitions(defs *model.Definitions) {
	// The format and the names of its records are the decoder's words, by which the encoder knows its own.
	was := defs.Header
	defs.Header.Format, defs.Header.Version, defs.Header.Creator, defs.Header.Storage = "", "", "", nil
	rewriteTexts(defs, a.replace)
	header := &defs.Header
	header.Format, header.TraceID = was.Format, 0
	header.Creator = a.replaceCreator(was.Creator)
	if isNumber(was.Version) {
		header.Version = was.Version
	}
	header.Storage = slices.DeleteFunc(was.Storage, func(s model.Setting) bool {
		return !isPublic(s.Name) || !isPublic(s.Value) && !isNumber(s.Value)
	})
	for _, def := range defs.All() {
		for _, field := range def.Kind().Fields() {
			if field.Type == model.TypeNone {
				field.SetValues(def, hideCharacters(field.Values(def)))
			}
		}
	}
}

// eachDefinition also visits those that are removed, so that all cuts of a trace get the same pseudonyms.
func eachDefinition(defs *model.Definitions, visit func(model.Definition)) {
	for k := model.DefString; k.IsDefinition(); k++ {
		for index := range defs.Len(k) {
			visit(defs.At(k, uint32(index+1)))
		}
	}
}

// rewriteTexts finds the texts of the header and the definitions by their Go type, so that it misses no new field.
func rewriteTexts(defs *model.Definitions, rewrite func(string) string) {
	rewriteValue(reflect.ValueOf(&defs.Header).Elem(), rewrite)
	eachDefinition(defs, func(def model.Definition) {
		if def.Kind() != model.DefRecordType {
			rewriteValue(reflect.ValueOf(def).Elem(), rewrite)
		}
	})
}

func rewriteValue(v reflect.Value, rewrite func(string) string) {
	switch {
	case v.Kind() == reflect.String:
		v.SetString(rewrite(v.String()))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			rewriteValue(v.Field(i), rewrite)
		}
	case v.Kind() != reflect.Slice || v.Len() == 0:
	case v.Type() == reflect.TypeFor[[]byte]():
		v.SetBytes([]byte(rewrite(string(v.Bytes()))))
	default:
		for i := range v.Len() {
			rewriteValue(v.Index(i), rewrite)
		}
	}
}

// number names each private string after its first use, and counts those of one use: function_1, host_1.
func (a *anonymizer) number(defs *model.Definitions) {
	uses := make([]string, defs.Strings.Len()+1)
	eachDefinition(defs, func(def model.Definition) {
		for _, field := range def.Kind().Fields() {
			if field.Target != model.DefString {
				continue
			}
			for _, v := range field.Values(def) {
				if uses[v.Bits] == "" {
					uses[v.Bits] = useOf(def.Kind(), field.Name)
				}
			}
		}
	})
	a.numbered = map[string]string{}
	counts := map[string]int{}
	for i, use := range uses {
		public, private := divide(defs.Text(model.Ref[model.String](i)))
		if private == "" || a.numbered[private] != "" {
			continue
		}
		if strings.HasSuffix(public, "@") {
			use = "place"
		}
		use = cmp.Or(use, "text")
		counts[use]++
		a.numbered[private] = fmt.Sprint(use, "_", counts[use])
	}
}

func useOf(kind model.Kind, field string) string {
	switch {
	case field == "file":
		return "file"
	case field != "name" && field != "canonical_name":
		return "text"
	case kind == model.DefRegion:
		return "function"
	case kind == model.DefNode:
		return "host"
	default:
		return strings.ToLower(strings.TrimPrefix(kind.String(), "Def"))
	}
}

func (a *anonymizer) replace(text string) string {
	public, private := divide(text)
	if private == "" {
		return text
	}
	pseudonym := a.numbered[private]
	if pseudonym == "" {
		hash := hmac.New(sha256.New, a.key)
		hash.Write([]byte(private))
		pseudonym = fmt.Sprintf("text_%x", hash.Sum(nil)[:8])
	}
	if a.remember != nil {
		a.remember(pseudonym, private)
	}
	return public + pseudonym
}

// replaceCreator keeps the name and release of a known tool, which tell how it counts the bytes of collectives.
func (a *anonymizer) replaceCreator(creator string) string {
	parts := strings.Split(creator, "; ")
	for i, part := range parts {
		tool := toolAndRelease.FindString(part)
		switch {
		case tool == part || !isPublic(tool):
			parts[i] = a.replace(part)
		default:
			parts[i] = tool + " " + a.replace(strings.TrimSpace(part[len(tool):]))
		}
	}
	return strings.Join(parts, "; ")
}

// hideCharacters hides single bytes of text, which could spell a word together.
func hideCharacters(values []model.Value) []model.Value {
	for i := range values {
		if isCharacter(values[i]) {
			values[i].Bits = '?'
		}
	}
	return values
}

func isCharacter(v model.Value) bool { return v.Type == model.TypeChar }

func isInline(attr model.Attr) bool { return attr.Type == model.TypeBytes || isCharacter(attr.Value) }

// skim passes over the events that can only refer to texts.
func skim(_ *flow.Record, events []model.Event) int {
	for i := range events {
		if e := &events[i]; e.HasPayload() || relate.IsNative(e.Kind) {
			return i
		}
	}
	return len(events)
}

func (a *anonymizer) event(r *flow.Record) error {
	b, e := r.Batch, r.Event
	data := b.Data(e)
	if relate.IsNative(e.Kind) && (e.Kind == model.Unrecognised || e.Native().Type == 0 || len(data) > 0) {
		r.Drop()
		return nil
	}
	if len(data) > 0 {
		b.SetData(e, []byte(a.replace(string(data))))
	}
	if len(b.Private(e)) > 0 {
		b.SetPrivate(e, nil)
	}
	// Events may share a payload, so it is replaced and not changed.
	if slices.ContainsFunc(b.Values(e), isCharacter) {
		b.SetValues(e, hideCharacters(slices.Clone(b.Values(e))))
	}
	if slices.ContainsFunc(b.Attrs(e), isInline) {
		b.SetAttrs(e, a.attributes(b, slices.Clone(b.Attrs(e))))
	}
	return nil
}

func (a *anonymizer) attributes(b *model.Batch, attrs []model.Attr) []model.Attr {
	for i, attr := range attrs {
		if attr.Type == model.TypeBytes {
			attrs[i].Value = b.AddBytes([]byte(a.replace(string(b.Bytes(attr.Value)))))
		} else if isCharacter(attr.Value) {
			attrs[i].Bits = '?'
		}
	}
	return attrs
}
