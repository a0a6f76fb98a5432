package document

import (
	"bytes"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Tree is a valid JSON value that is taken apart only as far as comparisons need, and only once.
// It is not safe for concurrent use.
type Tree struct {
	raw    []byte
	split  bool
	fields map[string]*Tree
	items  []*Tree
}

// NewTree keeps data, which must not change.
func NewTree(data []byte) *Tree { return &Tree{raw: bytes.TrimSpace(data)} }

// Unshared decodes a and b without the fields that both write alike. Such an item of a list is nil.
// The results have the same [Differences], by index, as the whole values.
func Unshared(a, b *Tree) (any, any) {
	if a.raw[0] != b.raw[0] {
		return a.decode(), b.decode()
	}
	a.takeApart()
	b.takeApart()
	switch {
	case a.fields != nil:
		onlyA, onlyB := map[string]any{}, map[string]any{}
		for key, inA := range a.fields {
			switch inB := b.fields[key]; {
			case inB == nil:
				onlyA[key] = inA.decode()
			case !bytes.Equal(inA.raw, inB.raw):
				onlyA[key], onlyB[key] = Unshared(inA, inB)
			}
		}
		for key, inB := range b.fields {
			if a.fields[key] == nil {
				onlyB[key] = inB.decode()
			}
		}
		return onlyA, onlyB
	case a.items != nil && len(a.items) == len(b.items):
		onlyA, onlyB := make([]any, len(a.items)), make([]any, len(b.items))
		for i := range a.items {
			if !bytes.Equal(a.items[i].raw, b.items[i].raw) {
				onlyA[i], onlyB[i] = Unshared(a.items[i], b.items[i])
			}
		}
		return onlyA, onlyB
	}
	return a.decode(), b.decode()
}

func (t *Tree) decode() (value any) {
	_ = json.Unmarshal(t.raw, &value, lenient) // it is valid
	return value
}

func (t *Tree) takeApart() {
	if t.split || t.raw[0] != '{' && t.raw[0] != '[' {
		return
	}
	t.split = true
	if t.raw[0] == '{' {
		t.fields = map[string]*Tree{}
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(t.raw), lenient)
	_, err := dec.ReadToken()
	for err == nil && dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		var key string
		if t.fields != nil {
			token, _ := dec.ReadToken() // an error comes again below
			key = token.String()
		}
		var value jsontext.Value
		value, err = dec.ReadValue()
		end := int(dec.InputOffset())
		switch part := (&Tree{raw: t.raw[end-len(value) : end]}); {
		case err != nil:
		case t.fields != nil:
			t.fields[key] = part
		default:
			t.items = append(t.items, part)
		}
	}
}
