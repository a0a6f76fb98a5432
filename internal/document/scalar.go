package document

import (
	"cmp"
	"strconv"
	"strings"

	yamlnode "go.yaml.in/yaml/v3"
)

// Literal returns the scalar at path as it is written, without any quotes: "4.20" where YAML reads the number 4.2.
// It reports false if there is none, or if it comes from a merge key. It parses the document again.
func (d Document) Literal(path ...string) (string, bool) {
	var root *yamlnode.Node
	if d.IsJSON {
		root = jsonTree(d.Text, true)
	} else {
		root = d.tree()
	}
	if node := scalarAt(root, path); node != nil {
		return node.Value, true
	}
	return "", false
}

// Unquoted is [Document.Literal] for a scalar that has no quotes.
func (d Document) Unquoted(path ...string) (string, bool) {
	if node := scalarAt(d.tree(), path); node != nil && node.Style == 0 {
		return node.Value, true
	}
	return "", false
}

func scalarAt(node *yamlnode.Node, path []string) *yamlnode.Node {
	for _, step := range path {
		if node == nil {
			return nil
		}
		node = cmp.Or(child(node, step), looseChild(cmp.Or(node.Alias, node), step))
	}
	if node == nil || cmp.Or(node.Alias, node).Kind != yamlnode.ScalarNode {
		return nil
	}
	return cmp.Or(node.Alias, node)
}

// looseChild returns an item of a list, or the value of a key in any letter case, as opm reads it.
func looseChild(n *yamlnode.Node, step string) *yamlnode.Node {
	if i, err := strconv.Atoi(step); err == nil && n.Kind == yamlnode.SequenceNode && i >= 0 && i < len(n.Content) {
		return n.Content[i]
	}
	for i := 0; i+1 < len(n.Content) && n.Kind == yamlnode.MappingNode; i += 2 {
		if strings.EqualFold(n.Content[i].Value, step) {
			return n.Content[i+1]
		}
	}
	return nil
}
