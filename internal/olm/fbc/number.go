package fbc

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	yamlnode "go.yaml.in/yaml/v3"

	"github.com/purser/purser/internal/document"
)

// The YAML library holds an integer past 64 bits as a float, in both
// directions. This file carries such integers around it, digit for digit.

// longIntegers substitutes a word for each long integer while YAML is written.
type longIntegers struct {
	data   []byte // the JSON being converted
	marker string // a word that is nowhere in data; empty until needed
}

// convert gives a tree's numbers the types that the YAML library prints.
func (l *longIntegers) convert(tree any) any {
	switch tree := tree.(type) {
	case map[string]any:
		for key, value := range tree {
			tree[key] = l.convert(value)
		}
	case []any:
		for i, value := range tree {
			tree[i] = l.convert(value)
		}
	case json.Number:
		return l.number(tree.String())
	}
	return tree
}

func (l *longIntegers) number(text string) any {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	if !isInteger(text) {
		f, _ := strconv.ParseFloat(text, 64) // out of range gives infinity, which YAML has
		return f
	}
	for n := 0; l.marker == ""; n++ {
		if word := "integer" + strconv.Itoa(n) + "z"; !bytes.Contains(l.data, []byte(word)) {
			l.marker = word
		}
	}
	return l.marker + text
}

func (l *longIntegers) restore(text []byte) []byte {
	if l.marker == "" {
		return text
	}
	return bytes.ReplaceAll(text, []byte(l.marker), nil)
}

func isInteger(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return digits != "" && digits[0] != '0' && strings.Trim(digits, "0123456789") == ""
}

// DocumentJSON is [document.Document.JSON] with long integers kept whole.
func DocumentJSON(doc document.Document) ([]byte, error) {
	data, err := doc.JSON()
	if err != nil || doc.IsJSON || !mayHaveRounded(data) {
		return data, err
	}
	var root yamlnode.Node
	if yamlnode.Unmarshal(doc.Text, &root) == nil && len(root.Content) == 1 {
		data = encodeTree(unround(decodeTree(data), root.Content[0]))
	}
	return data, nil
}

// mayHaveRounded reports whether compact JSON may hold a number too large for
// a 64-bit integer: one of 19 characters or more, or with an exponent.
func mayHaveRounded(data []byte) bool {
	for _, before := range []byte(":,[") {
		for rest := data; ; {
			at := bytes.IndexByte(rest, before)
			if at < 0 {
				break
			}
			rest = rest[at+1:]
			n := 0
			for n < len(rest) && ('0' <= rest[n] && rest[n] <= '9' || rest[n] == '-' || rest[n] == '.') {
				n++
			}
			if n >= 19 || n > 0 && bytes.HasPrefix(rest[n:], []byte("e+")) {
				return true
			}
		}
	}
	return false
}

// unround puts back the integers of tree as its YAML spelled them.
func unround(tree any, node *yamlnode.Node) any {
	if node.Kind == yamlnode.AliasNode {
		node = node.Alias
	}
	switch tree := tree.(type) {
	case map[string]any:
		for i := 0; i+1 < len(node.Content); i += 2 {
			if key := node.Content[i].Value; tree[key] != nil {
				tree[key] = unround(tree[key], node.Content[i+1])
			}
		}
	case []any:
		for i := range min(len(tree), len(node.Content)) {
			tree[i] = unround(tree[i], node.Content[i])
		}
	case json.Number:
		if isInteger(node.Value) {
			return json.Number(node.Value)
		}
	}
	return tree
}
