package fbc

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/purser/purser/internal/text/suggest"
)

// audit is the slow way to decode, for a value that is not exactly its Go type.
// A decoder stops at the first problem; an audit finds all, and cuts the value
// down to what fits.
type audit struct{ problems []Problem }

// decodeTree reads valid JSON into maps and slices, keeping numbers as text.
func decodeTree(data []byte) any {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	var tree any
	_ = dec.Decode(&tree) // valid JSON always fits an interface
	return tree
}

func encodeTree(tree any) []byte {
	data, _ := json.Marshal(tree) // it holds only what decodeTree makes
	return data
}

func (a *audit) add(kind ProblemKind, path []string, message, remedy string) {
	a.problems = append(a.problems, Problem{Kind: kind, Path: slices.Clone(path), Message: message, Remedy: remedy})
}

// fit returns the part of value that decodes into t.
func (a *audit) fit(value any, t reflect.Type, path []string) any {
	switch {
	case value == nil || t == reflect.TypeFor[jsontext.Value]():
		return value
	case t == reflect.TypeFor[[]byte]():
		return a.fitBase64(value, path)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return a.fit(value, t.Elem(), path)
	case reflect.String:
		return a.fitString(value, path)
	case reflect.Bool:
		if _, ok := value.(bool); ok {
			return value
		}
		return a.wrongType(path, value, "true or false")
	case reflect.Slice:
		return a.fitList(value, t.Elem(), path)
	case reflect.Map, reflect.Struct:
		return a.fitMap(value, t, path)
	default:
		number, _ := value.(json.Number)
		if _, err := strconv.ParseInt(number.String(), 10, t.Bits()); err != nil {
			return a.wrongType(path, value, "a whole number")
		}
		return value
	}
}

func (a *audit) fitString(value any, path []string) any {
	switch value.(type) {
	case string:
		return value
	case json.Number, bool:
		a.add(Malformed, path,
			fmt.Sprintf("%s is unquoted, so it is read as %s and not as a string", fieldName(path), describe(value)),
			"put the value in quotes")
		return fmt.Sprint(value)
	}
	return a.wrongType(path, value, "a string")
}

func (a *audit) fitBase64(value any, path []string) any {
	var data []byte
	err := json.Unmarshal(encodeTree(value), &data)
	if _, isText := value.(string); err != nil && !isText {
		return a.wrongType(path, value, "a string of base64")
	}
	if err != nil {
		a.add(Malformed, path, fieldName(path)+" is not base64", "encode the data as standard base64, with padding")
		return nil
	}
	return base64.StdEncoding.EncodeToString(data)
}

func (a *audit) fitList(value any, item reflect.Type, path []string) any {
	list, ok := value.([]any)
	if !ok {
		return a.wrongType(path, value, "a list")
	}
	for i := range list {
		list[i] = a.fit(list[i], item, append(path, strconv.Itoa(i)))
	}
	return list
}

func (a *audit) fitMap(value any, t reflect.Type, path []string) any {
	members, ok := value.(map[string]any)
	if !ok {
		return a.wrongType(path, value, "a map")
	}
	fitted := make(map[string]any, len(members))
	for _, key := range slices.Sorted(maps.Keys(members)) {
		path := append(slices.Clip(path), key)
		if t.Kind() == reflect.Map {
			fitted[key] = a.fit(members[key], t.Elem(), path)
		} else if name, fieldType := a.field(t, path); fieldType != nil {
			fitted[name] = a.fit(members[key], fieldType, path)
		}
	}
	return fitted
}

// field finds the field of t that the last key of path means.
func (a *audit) field(t reflect.Type, path []string) (string, reflect.Type) {
	key := path[len(path)-1]
	var names []string
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		if strings.EqualFold(name, key) {
			if name != key {
				a.add(Miscased, path, fmt.Sprintf("%q is read as %q, but case-sensitive tools will miss it", key, name),
					fmt.Sprintf("write %q", name))
			}
			return name, field.Type
		}
		names = append(names, name)
	}
	message, remedy := fmt.Sprintf("unknown field %q is ignored", key), "remove it; the fields here are "+strings.Join(names, ", ")
	if near, ok := suggest.Nearest(key, names); ok {
		message, remedy = fmt.Sprintf("%s; did you mean %q?", message, near), fmt.Sprintf("write %q", near)
	}
	a.add(Unknown, path, message, remedy)
	return "", nil
}

func (a *audit) wrongType(path []string, value any, want string) any {
	a.add(Malformed, path, fmt.Sprintf("%s is %s but must be %s", fieldName(path), describe(value), want), "make it "+want)
	return nil
}

// fieldName gives the last key of path, with any list indexes that follow it.
func fieldName(path []string) string {
	if len(path) == 0 {
		return "the document"
	}
	last := path[len(path)-1]
	if _, err := strconv.Atoi(last); err == nil && len(path) > 1 {
		return fieldName(path[:len(path)-1]) + "[" + last + "]"
	}
	return last
}

func describe(value any) string {
	switch value := value.(type) {
	case string:
		return "text"
	case json.Number:
		return "the number " + value.String()
	case bool:
		return "the boolean " + strconv.FormatBool(value)
	case []any:
		return "a list"
	case map[string]any:
		return "a map"
	}
	return "empty"
}
