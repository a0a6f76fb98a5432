package generate

import (
	"bytes"
	"crypto/sha256"
	"regexp"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/purser/purser/catalog"
	"github.com/purser/purser/internal/document"
	"github.com/purser/purser/internal/olm/fbc"
	"github.com/purser/purser/internal/olm/project"
)

var (
	marker     = []byte("---\n")
	markerLine = regexp.MustCompile(`(?m)^---\r?\n`)
	lf, crlf   = []byte("\n"), []byte("\r\n")
)

// printer turns blobs into files. Many are the same in several targets, and are printed once.
// It is safe for concurrent use.
type printer struct {
	mu    sync.Mutex
	texts map[printKey]func() ([]byte, error)
}

type printKey struct {
	sum    [sha256.Size]byte
	layout project.Layout
	format catalog.Format
}

// print returns the content of a file that now has old. Git may check a file out with CRLF, and a tool that splits a
// stream leaves out the first "---". Neither is drift, so both are kept.
func (p *printer) print(blobs []catalog.Blob, t project.Target, old []byte) ([]byte, error) {
	text, err := p.once(blobs, t)()
	if t.Format == catalog.JSON && len(old) > 0 && !bytes.Equal(text, old) {
		text = keepBundles(text, bytes.ReplaceAll(document.UTF8(old), crlf, lf))
	}
	if t.Layout == project.Split && len(old) > 0 && !markerLine.Match(document.UTF8(old)) {
		text = bytes.TrimPrefix(text, marker)
	}
	if lines := bytes.Count(old, lf); lines > 0 && bytes.Count(old, crlf) == lines {
		text = bytes.ReplaceAll(text, lf, crlf)
	}
	return text, err
}

// keepBundles gives each bundle of a JSON stream the text that it has in old, if that means the same. Like opm, we order
// the keys of a property in one way when a bundle is pulled, and in another when it is read from a catalog.
func keepBundles(text, old []byte) []byte {
	kept := map[string][]byte{}
	eachBundle(old, func(meaning string, start, end int) { kept[meaning] = old[start:end] })
	var out []byte
	at := 0
	eachBundle(text, func(meaning string, start, end int) {
		if was, ok := kept[meaning]; ok {
			out, at = append(append(out, text[at:start]...), was...), end
		}
	})
	return append(out, text[at:]...)
}

// eachBundle visits the bundles of a JSON stream, up to any damage, with their text in a normal form and their bounds.
func eachBundle(stream []byte, visit func(meaning string, start, end int)) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(stream))
	for {
		value, err := dec.ReadValue()
		if err != nil {
			return
		}
		var blob struct {
			Schema string `json:"schema"`
		}
		end, normal := int(dec.InputOffset()), value.Clone()
		isBundle := json.Unmarshal(value, &blob) == nil && blob.Schema == fbc.SchemaBundle
		if isBundle && normal.Format(jsontext.ReorderRawObjects(true)) == nil {
			visit(string(normal), end-len(value), end)
		}
	}
}

func (p *printer) once(blobs []catalog.Blob, t project.Target) func() ([]byte, error) {
	hash := sha256.New()
	for _, b := range blobs {
		hash.Write(b.JSON)
	}
	key := printKey{[sha256.Size]byte(hash.Sum(nil)), t.Layout, t.Format}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.texts[key] == nil {
		p.texts[key] = sync.OnceValues(func() ([]byte, error) { return printFile(blobs, t) })
	}
	return p.texts[key]
}

func printFile(blobs []catalog.Blob, t project.Target) ([]byte, error) {
	var text bytes.Buffer
	if err := catalog.Write(&text, blobs, t.Format); err != nil || t.Layout != project.Split || t.Format != catalog.YAML {
		return text.Bytes(), err
	}
	var indented []byte
	for _, doc := range markerLine.Split(text.String(), -1)[1:] {
		indented = slices.Concat(indented, marker, indentLists([]byte(doc)))
	}
	return indented, nil
}

// indentLists formats a document as yq does, with which teams split their catalogs today.
// The encoder can spoil block text that starts with spaces, and then the document stays as it is.
func indentLists(text []byte) []byte {
	var tree, again yaml.Node
	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	if yaml.Unmarshal(text, &tree) != nil || enc.Encode(&tree) != nil || enc.Close() != nil {
		return text
	}
	if yaml.Unmarshal(out.Bytes(), &again) != nil || !sameValues(&tree, &again) {
		return text
	}
	return out.Bytes()
}

func sameValues(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Tag == b.Tag && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameValues)
}
